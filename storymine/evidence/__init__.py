"""Evidence sources: the parts of a storyteller that say what is in a photo."""
