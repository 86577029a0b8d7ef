"""Ingest: from the readers' records to the source tables."""
