"""What a workspace holds: Delta tables, their lineage, and the MLflow registry."""
