"""Typed settings, their YAML presets, and the DeepSpeed and Spark configuration."""
