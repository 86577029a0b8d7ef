"""Each step on a photo, shared by the Spark jobs and the storyteller."""
