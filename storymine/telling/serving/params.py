"""The options of `tell` as flat values, which is how MLflow's `params` and a Spark job's arguments come."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from storymine.errors import InputError
from storymine.models.writers.wishes import named_kinds, numbered_sentences

PARAMS: dict[str, tuple[str, Any]] = {
    "about": ("string", ""),
    "voice": ("string", ""),
    "style": ("string", ""),
    "language": ("string", ""),
    "sentences": ("string", []),
    "previous": ("string", ""),
    "redo": ("long", []),
    "require": ("string", []),
    "forbid": ("string", []),
    "names": ("string", []),
    "alternatives": ("long", 0),
    "temperature": ("double", -1.0),
    "seed": ("long", 0),
    "pick": ("long", 0),
    "arrange": ("boolean", False),
}
"""Each option's MLflow type, and the value for its absence. No option names a model, a URL or a path."""


def tell_options(params: Mapping[str, Any]) -> dict[str, Any]:
    if unknown := params.keys() - PARAMS.keys():
        raise InputError(f"There is no parameter {min(unknown)!r}. There are: {', '.join(PARAMS)}.")
    options = {name: value for name, value in params.items() if value not in (None, PARAMS[name][1])}
    readers: dict[str, Callable[[Any], Any]] = {
        "names": named_kinds,
        "sentences": numbered_sentences,
        "previous": _document,
    }
    return {name: readers[name](value) if name in readers else value for name, value in options.items()}


def _document(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise InputError("`previous` must be an earlier answer for the album, as JSON text.") from None
