"""The stage graph, what is stale in it, and the launching of Spark and DeepSpeed."""
