"""The commands that score, compare and rate stories."""
