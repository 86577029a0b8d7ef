"""From a folder to an album's photos, in order."""
