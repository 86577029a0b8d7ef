"""Searches for sentences under any decoder that writes whole words."""
