"""The layouts of caption data sets."""
