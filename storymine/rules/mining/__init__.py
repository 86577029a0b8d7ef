"""The compiled kernels that find antecedents and count their words, and how Spark's tasks divide them."""
