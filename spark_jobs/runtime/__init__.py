"""What the Spark jobs share: the session, the job harness, per-photo chunks and shipping a model."""
