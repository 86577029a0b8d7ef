"""The one reader of records. Every table of stories, captions, predictions or references is opened here."""

import re
from pathlib import Path

from storymine.errors import InputError
from storymine.readers.documents import decoded
from storymine.readers.tables.columns import Roles
from storymine.readers.tables.delimited import delimited_records
from storymine.readers.tables.embedded_photos import EmbeddedPhotos
from storymine.readers.tables.json_records import json_file_records
from storymine.readers.tables.parquet import parquet_records
from storymine.readers.tables.records import RecordFile, Table, table_of
from storymine.readers.tables.workbook import workbook_records

# A story may start with a bracket too, as in `[male] ran`.
_JSON_START = re.compile(r'\s*(\{|\[\s*[\[\]{"])')


def read_records(
    path: Path, roles: Roles, embedded: EmbeddedPhotos | None = None, keys: frozenset[str] | None = None
) -> RecordFile:
    """Open a file of records in any format.

    `roles` serve to find the header. `embedded` receives the photos that the file holds. If `keys` is given,
    JSON objects keep only those.
    """
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        return parquet_records(path, roles, embedded or EmbeddedPhotos(None))
    if suffix in (".xlsx", ".xlsm"):
        return workbook_records(path, roles)
    text = decoded(path)
    if not text or text.isspace():
        return RecordFile(path, roles, [])
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(text):
        return json_file_records(path, roles, text, keys)
    return delimited_records(path, roles, text)


def read_table(path: Path, roles: Roles, embedded: EmbeddedPhotos | None = None) -> Table:
    """Read a user's table of stories, with its cells under their roles."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the file of your stories, or the folder as captions:DIR.")
    file = read_records(path, roles, embedded)
    if file.is_annotation_file:
        raise InputError(
            f"{path} is an annotation file. Give COCO's or Karpathy's as captions:FILE, and VIST's folder as "
            "vist:DIR."
        )
    return table_of(file)
