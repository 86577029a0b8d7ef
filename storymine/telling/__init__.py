"""A trained storyteller: its stored form, and stories from it."""
