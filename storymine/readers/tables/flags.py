"""The flags with which a data set marks a caption as invalid."""

from collections.abc import Mapping
from typing import Any

# VizWiz marks spam, and the stock sentence for a photo that is too poor to describe.
FLAGS = ("is_rejected", "is_precanned")
_TRUE = ("true", "1", "1.0", "yes")


def caption_flag(record: Mapping[str, Any]) -> str | None:
    """Return the name of the first flag that is set in a JSON object or a table row, if any."""
    return next((flag for flag in FLAGS if str(record.get(flag)).strip().lower() in _TRUE), None)
