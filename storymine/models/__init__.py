"""Networks, writers and searches. Nothing here imports Spark, DeepSpeed or MLflow."""
