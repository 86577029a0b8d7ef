"""Files of stories by id: the formats that storytelling and captioning systems write."""

import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from storymine.errors import InputError
from storymine.readers.documents import as_text, listed, open_text
from storymine.readers.tables.columns import PREDICTIONS, REFERENCES, Chosen, Roles, names_photos
from storymine.readers.tables.csv_rows import csv_rows
from storymine.readers.tables.flags import caption_flag
from storymine.readers.tables.overlooked_columns import check_scored_column
from storymine.readers.tables.records import Record, Table, table_of, under_header
from storymine.readers.tables.spreadsheet_damage import check_intact, error_value

_FORMATS = (
    "Expected JSON of id to story or [story], rows of id and story with tabs or commas, "
    "the VIST challenge format, COCO results, or a .jsonl file of such records."
)
_ROWS_ABOVE_HEADER = 5


@dataclass(frozen=True)
class Entry:
    """One story of a file."""

    id: str
    """An album, story or photo id. The file does not say which."""
    text: str
    photo_ids: tuple[str, ...] | None = None
    """The photo sequence, which only the challenge format gives."""
    of_photo: bool = field(default=False, compare=False)
    """Whether the name of the id's column says that the ids are photos'."""
    flagged: bool = field(default=False, compare=False)
    """Whether its data set flags it as an invalid caption, such as spam."""


class _Object(list[tuple[str, object]]):
    """A JSON object as a list of pairs, because a dict would silently drop a repeated id."""

    def fields(self) -> dict[str, object]:
        return {name.strip().lower(): value for name, value in self}


class NotStories(InputError):
    """The file is valid JSON, but not a mapping of ids to stories. It may be COCO or VIST annotations."""

    def __init__(self, message: str, document: _Object) -> None:
        super().__init__(message)
        annotations = document.fields().get("annotations")
        first = annotations[0] if type(annotations) is list and annotations else None
        self.layout = "coco" if isinstance(first, _Object) and "image_id" in first.fields() else "vist"
        self.has_annotations = annotations is not None


def read_entries(path: Path, columns: Chosen | None = None, roles: Roles = PREDICTIONS) -> list[Entry]:
    """Every story in the file, in the file's order, with its text spaced and cased as written."""
    with open_text(path) as file:
        text = file.read()
    is_json = path.suffix.lower() == ".json" or text.lstrip().startswith(("{", "["))
    read = _from_json if is_json else _from_lines
    entries = list(read(path, text, roles.choosing(columns))) if text.strip() else []
    if not entries:
        raise InputError(f"{path} holds no stories. {_FORMATS}")
    return [replace(entry, text=unicodedata.normalize("NFC", entry.text)) for entry in entries]


def _from_lines(path: Path, text: str, roles: Roles) -> Iterator[Entry]:
    rows = _rows(path, text)
    # A header may come first, with a title above it.
    known = [_header_roles(cells, roles) for _, cells in rows[:_ROWS_ABOVE_HEADER]]
    if any(known):
        rows = rows[known.index(max(known)) :]
        roles = _with_lone_column(rows[0][1], roles)
    elif not roles.chosen:
        rows.insert(0, (0, ["id", "story"]))
    for number, cells in rows:
        if len(cells) < 2:
            raise InputError(f"{path}, line {number}, has no id with a story. {_FORMATS}")
    if rows:
        yield from _from_table(table_of(path, roles, under_header(path, roles, iter(rows)), is_csv=True))


def _header_roles(cells: list[str], roles: Roles) -> int:
    """Count the roles that a row names, or return 0 if it is data.

    The row `7,story`, for example, is data.
    """
    found = len(roles.places(cells))
    names = [cell.strip() for cell in cells if cell.strip()]
    is_data = found < 2 and any(name[0].isdigit() or len(name.split()) > 3 for name in names)
    return 0 if len(names) < 2 or is_data else found


def _with_lone_column(header: list[str], roles: Roles) -> Roles:
    """If one needed role has no column and one column has no role, pair them, whatever the column's name."""
    places = roles.places(header)
    missing = [role for role in roles.needed if role not in places and role not in roles.chosen]
    others = [name.strip() for at, name in enumerate(header) if name.strip() and [at] not in places.values()]
    return roles.choosing({missing[0]: others[0]}) if len(missing) == len(others) == 1 else roles


def _rows(path: Path, text: str) -> list[tuple[int, list[str]]]:
    """Return the non-empty rows of tab-, comma- or semicolon-separated text, with their line numbers."""
    lines = [line for line in text.split("\n") if line.strip()]
    if 2 * sum("\t" in line for line in lines) < len(lines):  # a story between commas may hold a tab
        # An id holds no separator, so a line's first one is the file's. A title may differ, so lines vote.
        firsts = [match[0] for line in lines if (match := re.search("[,;]", line))]
        return list(csv_rows(text, path, max(firsts[:50] or ",", key=firsts[:50].count)))
    # The csv module cannot be used: a story may start with a quotation mark that nothing has escaped.
    rows = [list(map(_unquoted, line.split("\t"))) for line in text.split("\n")]
    return [(number, row) for number, row in enumerate(rows, 1) if "".join(row).strip()]


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if re.fullmatch(r'"(?:[^"]|"")*"', cell) else cell


def _from_table(table: Table) -> Iterator[Entry]:
    if not table.rows:
        return
    check_scored_column(table)
    of_photo = names_photos(table.used["id"])
    for where, fields, others, _ in table.rows:
        check_intact(fields.get("id"), where, "id")
        key, cell = as_text(fields.get("id"), where), listed(fields.get("text"))
        # A list in a record of predictions could be one story's sentences, or several stories.
        is_several = type(cell) is list and table.roles.names == REFERENCES.names
        stories: list[Any] = cell if is_several else [fields.get("text")]
        if not key or any(type(story) is not str for story in stories):
            raise InputError(f"{where} needs an id and one text. {_FORMATS}")
        if error := error_value(stories, where, "text"):
            raise InputError(f"{error}, or delete the row.")
        photos = next((value for name, value in others.items() if name.lower() == "photo_sequence"), None)
        if photos is not None and type(photos := listed(photos)) is not list:
            raise InputError(f"{where}: photo_sequence is not a list of ids.")
        sequence = None if photos is None else tuple(as_text(photo, where) for photo in photos)
        for story in stories:
            yield Entry(key, story, sequence, of_photo, flagged=caption_flag(fields) is not None)


def _from_json(path: Path, text: str, roles: Roles) -> Iterator[Entry]:
    by_line = path.suffix.lower() == ".jsonl" and not text.lstrip().startswith("[")
    parts = [line for line in text.split("\n") if line.strip()] if by_line else [text]
    try:
        documents = [json.loads(part, object_pairs_hook=_Object) for part in parts]
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}. {_FORMATS}") from error
    document = documents if by_line else documents[0]
    if not isinstance(document, list):
        raise InputError(f"{path} holds a single value. {_FORMATS}")
    if not isinstance(document, _Object):
        yield from _from_table(table_of(path, roles, _records(path, document)))
    elif "output_stories" in (fields := document.fields()):
        yield from _from_table(table_of(path, roles, _records(path, fields["output_stories"])))
    elif roles.chosen:
        raise InputError(f"--column is for tables and records, and {path} is JSON by id. Leave it out.")
    else:
        yield from _from_mapping(path, document)


def _from_mapping(path: Path, document: _Object) -> Iterator[Entry]:
    for key, value in document:
        check_intact(key, str(path), "id")
        for story in value if type(value) is list else [value]:
            if type(story) is not str:
                message = f"{path}: {key!r} is not a story or a list of stories. {_FORMATS}"
                raise NotStories(message, document)
            yield Entry(as_text(key, str(path)), story)


def _records(path: Path, records: object) -> Iterator[Record]:
    if type(records) is not list:
        raise InputError(f"{path}: output_stories is not a list.")
    for number, record in enumerate(records, start=1):
        where = f"{path}, entry {number}"
        if not isinstance(record, _Object):
            raise InputError(f"{where} needs an id and a text. {_FORMATS}")
        yield Record(where, tuple(name for name, _ in record), [value for _, value in record])
