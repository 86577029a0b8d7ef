"""Scores of stories against references."""
