"""A storyteller as an MLflow model, and behind an HTTP server."""
