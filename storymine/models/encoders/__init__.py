"""Encoders that turn a photo's evidence, and then an album's photos, into vectors."""
