"""Records in JSON: a list, a record on each line, a list inside an object, or texts by id."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from storymine.errors import InputError
from storymine.readers.documents import json_records, parse_json
from storymine.readers.tables.columns import Roles
from storymine.readers.tables.records import Record, RecordFile

# The keys under which an object lists its records, the first winning, and what a message calls one of them.
_SECTIONS = {"output_stories": "item", "annotations": "annotation", "images": "image", "data": "item"}
_SEVERAL_LINES = re.compile(r"\s*\{.*\}[ \t]*\n\s*[^\s,]")


class _Repeating(dict[str, Any]):
    """A JSON object that repeats a key. A plain dict would silently drop the story of a repeated id."""

    pairs: list[tuple[str, Any]]


def json_file_records(path: Path, roles: Roles, text: str, keys: frozenset[str] | None) -> RecordFile:
    is_lines = path.suffix.lower() in (".jsonl", ".ndjson") or _SEVERAL_LINES.match(text)
    if is_lines or not re.match(r"\s*\{", text):
        return RecordFile(path, roles, _records(path, json_records(text, path)))
    document = parse_json(text, path, hook=partial(_object, keys))
    lists = {name.strip().lower(): value for name, value in document.items() if _lists_records(value)}
    places = roles.places([name for name, value in document.items() if not _lists_records(value)])
    if not roles.needed or not places.keys() >= set(roles.needed):
        if section := next((name for name in _SECTIONS if name in lists), None):
            records = _records(path, _numbered(lists[section], _SECTIONS[section]))
            images = lists.get("images", []) if section == "annotations" else []
            listed = _records(path, _numbered(images, "image"))
            return RecordFile(path, roles, records, section=section, images=listed)
        if roles.are_scored:
            return RecordFile(path, roles, _by_id(path, roles, document), has_columns=False)
    return RecordFile(path, roles, _records(path, [("line 1", document)]))


def _object(keys: frozenset[str] | None, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object without the fields that are never read, which are most of an annotation file."""
    if keys:
        return {key: value for key, value in pairs if key in keys}
    if len(built := dict(pairs)) < len(pairs):
        built = _Repeating(pairs)
        built.pairs = pairs
    if "raw" in built:
        built.pop("tokens", None)
    return built


def _lists_records(value: Any) -> bool:
    return isinstance(value, list) and (not value or any(isinstance(item, dict | list) for item in value))


def _numbered(items: list[Any], noun: str) -> Iterator[tuple[str, Any]]:
    for number, item in enumerate(items, 1):
        # VIST wraps each annotation in a list of its own.
        for record in item if isinstance(item, list) else [item]:
            yield f"{noun} {number}", record


def _records(path: Path, values: Iterable[tuple[str, Any]]) -> Iterator[Record]:
    for place, value in values:
        if not isinstance(value, dict):
            raise InputError(f"{path}, {place} is not a JSON object with named fields. Correct or remove it.")
        yield Record(f"{path}, {place}", tuple(value), list(value.values()))


def _by_id(path: Path, roles: Roles, document: dict[str, Any]) -> Iterator[Record]:
    if roles.chosen:
        raise InputError(f"--column is for tables and records, and {path} is JSON by id. Leave it out.")
    if "output_stories" in document:
        raise InputError(f"{path}: output_stories is not a list of records. Write an object for each story.")
    for key, value in document.pairs if isinstance(document, _Repeating) else document.items():
        for story in value if isinstance(value, list) else [value]:
            if not isinstance(story, str):
                raise InputError(
                    f"{path}: {key!r} is not a story or a list of stories. Give each id its text, or write "
                    "a list of records with an id and a text each."
                )
            yield Record(f"{path}, id {key!r}", ("id", "story"), [key, story])
