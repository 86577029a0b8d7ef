"""Comparing trained models and other systems, promoting one, and rating their stories."""
