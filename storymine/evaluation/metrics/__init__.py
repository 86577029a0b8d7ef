"""One measure of stories in each file."""
