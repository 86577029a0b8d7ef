"""The writer of both papers: a network that is trained to write from a vocabulary of whole words."""
