"""Writers: the part of a storyteller that turns the evidence about an album into sentences."""
