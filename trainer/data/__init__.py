"""A training's data: copied from Delta to a spool, and read from there a batch at a time."""
