"""Typed settings, their YAML presets, and the DeepSpeed and Spark configuration."""


class SettingsError(Exception):
    """A setting is unknown, out of bounds or unreadable."""
