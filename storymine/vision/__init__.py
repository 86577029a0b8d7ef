"""Image processing and vision networks that the Spark jobs and the storyteller share."""
