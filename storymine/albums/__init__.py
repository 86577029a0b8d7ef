"""From a folder or a list of files to distinct photos in order, cut into chapters."""
