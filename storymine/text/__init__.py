"""Each step on a sentence, shared by the Spark jobs, the trainer and the scorer."""
