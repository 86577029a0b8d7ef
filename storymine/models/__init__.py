"""The networks and their beam search. Nothing here imports Spark, DeepSpeed or MLflow."""
