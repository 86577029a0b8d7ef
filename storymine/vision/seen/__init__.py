"""Seen words: what an image-text model recognises in a photo, from a vocabulary of named channels."""
