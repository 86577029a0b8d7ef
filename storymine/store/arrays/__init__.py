"""Conversions between Arrow's columns and NumPy's arrays."""
