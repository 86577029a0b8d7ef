"""Storing, loading and running a trained storyteller."""
