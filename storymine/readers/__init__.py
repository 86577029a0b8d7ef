"""The file formats that users bring, read into plain records."""
