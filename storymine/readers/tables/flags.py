"""The flags with which a data set disowns a caption."""

from collections.abc import Mapping
from typing import Any

# VizWiz marks spam, and the stock sentence for a photo that is too poor to describe.
FLAGS = ("is_rejected", "is_precanned")


def caption_flag(record: Mapping[str, Any]) -> str | None:
    """The first flag that is set, as JSON or a table spells that."""
    return next(
        (flag for flag in FLAGS if str(record.get(flag)).strip().lower() in ("true", "1", "1.0", "yes")), None
    )
