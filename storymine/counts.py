"""Counts in messages."""

import re


def counted(count: int, noun: str) -> str:
    """A count with its noun, which is given in the singular: "1 test story", or "1,200 test stories"."""
    plural = re.sub(r"(?<=[^aeiou])y$", "ie", noun) + "s"
    return f"{count:,} {noun if count == 1 else plural}"
