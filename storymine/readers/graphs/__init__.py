"""Scene graphs that other tools have predicted."""
