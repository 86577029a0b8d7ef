"""One Spark job a file, each runnable with `spark-submit`."""
