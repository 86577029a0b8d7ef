"""Starting Spark and DeepSpeed as processes, and following what they report."""
