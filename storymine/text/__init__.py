"""Text processing that the Spark jobs, the trainer and the scorer share."""
