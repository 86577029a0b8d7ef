"""Stories by id, as storytelling and captioning systems write them and as references give them."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from storymine.errors import InputError
from storymine.readers.documents import as_text, listed
from storymine.readers.tables.columns import PREDICTIONS, REFERENCES, Chosen, names_photos
from storymine.readers.tables.flags import caption_flag
from storymine.readers.tables.formats import read_records
from storymine.readers.tables.overlooked_columns import check_scored_column
from storymine.readers.tables.records import RecordFile, Table, table_of
from storymine.readers.tables.spreadsheet_damage import check_intact, error_value

_FORMATS = (
    "Expected JSON of id to story or [story], a table or a list of records with an id and a story each, "
    "the VIST challenge format, or a story on each line."
)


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
    by_line: bool = field(default=False, compare=False)
    """Whether its file has no ids, so that `id` is its line."""


def read_entries(path: Path, columns: Chosen | None = None) -> list[Entry]:
    """Every story in the file, in the file's order, with its text spaced and cased as written."""
    if (file := read_records(path, PREDICTIONS.choosing(columns))).is_annotation_file:
        raise InputError(f"{path} is a data set's annotation file, so give it as --references. {_FORMATS}")
    return entries_of(file)


def entries_of(file: RecordFile) -> list[Entry]:
    if not (table := table_of(file)).rows:
        raise InputError(f"{file.path} holds no stories. {_FORMATS}")
    return list(_entries(table, file))


def _entries(table: Table, file: RecordFile) -> Iterator[Entry]:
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
        if file.has_columns and (error := error_value(stories, where, "text")):
            raise InputError(f"{error}, or delete the row.")
        photos = next((value for name, value in others.items() if name.lower() == "photo_sequence"), None)
        if photos is not None and type(photos := listed(photos)) is not list:
            raise InputError(f"{where}: photo_sequence is not a list of ids.")
        sequence = None if photos is None else tuple(as_text(photo, where) for photo in photos)
        for story in stories:
            text = unicodedata.normalize("NFC", story)
            yield Entry(key, text, sequence, of_photo, caption_flag(fields) is not None, file.by_line)
