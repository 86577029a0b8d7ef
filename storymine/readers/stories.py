"""A user's own stories: one row per story, or one row per photo and sentence."""

import posixpath
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from storymine.errors import InputError
from storymine.readers.corpus import Corpus, Reject, Story, split_named
from storymine.readers.documents import as_position, as_text, listed
from storymine.readers.names import has_photo_suffix, without_photo_suffix
from storymine.readers.tables.columns import ILLUSTRATED, Chosen
from storymine.readers.tables.embedded_photos import EmbeddedPhotos
from storymine.readers.tables.flags import caption_flag
from storymine.readers.tables.formats import read_table
from storymine.readers.tables.records import Row, Table
from storymine.readers.tables.spreadsheet_damage import check_unrounded, error_value
from storymine.readers.tables.story_groups import cell_text, group_rows, story_role

_SENTENCE_LISTS = (r"\|", r"\n", r"(?<=[.!?])\s*[;,]?\s+|(?<=[.!?]);", r";")


def read_stories(path: Path, columns: Chosen | None = None, embedded: EmbeddedPhotos | None = None) -> Corpus:
    return corpus_of(read_table(path, ILLUSTRATED.choosing(columns), embedded))


def corpus_of(table: Table) -> Corpus:
    """Group a table's rows into stories, and reject those that cannot be used."""
    path, rows = table.path, [_with_lists(row) for row in table.rows]
    if not rows:
        raise InputError(f"{path} has no stories. Add a row for each story, or for each photo.")
    for role in ("photo", "sentence"):
        if not any(row.fields[role] for row in rows):
            raise InputError(f"No row of {path} has a {role}. Fill them in, or give --column {role}=NAME.")
    photo_ids = _photo_ids({name for row in rows for name in row.fields["photo"]})
    corpus = Corpus([path.parent], file_names={photo_ids[name]: name for name in sorted(photo_ids)})
    whole_stories = any(len(row.fields["photo"]) > 1 for row in rows) or all(
        isinstance(listed(row.fields.get("photo")), list) for row in table.rows
    )
    id_role = story_role(rows, whole_stories)
    stories, corpus.rejects = group_rows(replace(table, rows=rows), id_role, whole_stories)
    corpus.columns = _as_read(table, id_role).columns
    for row in rows:
        check_unrounded(row.fields.get("album"), row.where, "album")
        if not error_value([row.fields.get("album"), *row.fields["photo"]], row.where, "album"):
            photos = (photo_ids[name] for name in row.fields["photo"] if name)
            corpus.add_to_album(cell_text(row, "album"), photos)
    for story_id, members in stories.items():
        if fault := _fault(members):
            corpus.rejects.append(Reject(story_id, *fault))
            continue
        if len(members) > 1:
            members.sort(key=lambda row: _position(row) or 0)
        album = _agreed("album", {cell_text(row, "album"): row for row in members})
        split = _agreed("split", {split_of(row): row for row in members})
        ids = [photo_ids.get(name, "") for row in members for name in row.fields["photo"] or [""]]
        sentences = [sentence for row in members for sentence in row.fields["sentence"] or [""]]
        corpus.add_story(Story(story_id, album, split, ids, sentences))
    return corpus


def _as_read(table: Table, id_role: str | None) -> Table:
    """Report the column that held the story ids as the story column, and any other `id` column as ignored."""
    used = {role: name for role, name in table.used.items() if role != "id"}
    if id_role:
        used["story"] = table.used[id_role]
    unused = [table.used["id"]] if "id" in table.used and id_role != "id" else []
    return replace(table, used=used, ignored=[*unused, *table.ignored])


def _fault(rows: list[Row]) -> tuple[str, str] | None:
    """Return the reason code and the detail if a story's rows cannot be used."""
    for row in rows:
        if flag := caption_flag(row.fields):
            return "flagged_caption", f"{row.where} is marked {flag}"
        for role in ("photo", "sentence", "position", "album", "split"):
            if error := error_value(row.fields.get(role), row.where, role):
                return "spreadsheet_error", error
    positions = [_position(row) for row in rows] if len(rows) > 1 else []
    if any(position is not None for position in positions):
        firsts: dict[int, int] = {}
        for at, position in enumerate(positions):
            if position is None or firsts.setdefault(position, at) != at:
                return "unclear_order", (
                    f"its positions are {positions}; see {rows[at].where}. "
                    "Give each row its own position, and each story its own id"
                )
    return None


def _with_lists(row: Row) -> Row:
    """Return the row with a list of photos and a list of sentences, however its cells wrote them."""
    photos, sentences = listed(row.fields.get("photo")), listed(row.fields.get("sentence"))
    check_unrounded(photos, row.where, "photo")
    if not isinstance(photos, list):
        photos = _photo_names(as_text(photos, row.where))
        check_unrounded(photos, row.where, "photo")
    if not isinstance(sentences, list):
        sentences = _cut(as_text(sentences, row.where), len(photos))
    names = [as_text(photo, row.where).replace("\\", "/") for photo in photos]
    lists = {
        "photo": [name if not name or "://" in name else posixpath.normpath(name) for name in names],
        "sentence": [as_text(sentence, row.where) for sentence in sentences],
    }
    return row._replace(fields=row.fields | lists)


def _photo_names(text: str) -> list[str]:
    """Split a cell into photo names.

    A comma or a semicolon ends a name only after a photo's extension, so `St.Ives, beach.jpg` is one name.
    """
    names = [""]
    for piece in re.split(r"([|\n,;])", text):
        if piece in ("|", "\n") or (piece in (",", ";") and has_photo_suffix(names[-1].strip())):
            names.append("")
        else:
            names[-1] += piece
    return [name.strip() for name in names if name.strip()]


def _cut(text: str, photos: int) -> list[str]:
    """Split a story's text into one sentence per photo, if one of the usual separators gives that many."""
    if photos > 1:
        for separator in _SENTENCE_LISTS:
            pieces = re.split(separator, text)
            if len(pieces) == photos or (len(pieces) > 1 and "|" in text):
                return pieces
    return [text] if text else []


def _photo_ids(names: set[str]) -> dict[str, str]:
    """Map each photo name to its id: the path without its extension, unless two names differ only in that."""
    stems = {name: without_photo_suffix(name) for name in names if name}
    spellings = Counter(stem for stem, _ in {(stem, name.lower()) for name, stem in stems.items()})
    return {name: stem if spellings[stem] == 1 else name for name, stem in stems.items()}


def _position(row: Row) -> int | None:
    return as_position(row.fields["position"], row.where) if cell_text(row, "position") else None


def split_of(row: Row) -> str:
    return split_named(cell_text(row, "split"), row.where)


def _agreed(column: str, rows_by_value: dict[str, Row]) -> str:
    """Return the value that a story's rows have in `column`.

    Rows may leave it empty, but must not disagree.
    """
    values = [value for value in rows_by_value if value]
    if len(values) > 1:
        where = rows_by_value[values[1]].where
        raise InputError(
            f"{where}: one story has both {values[0]!r} and {values[1]!r} as its {column}. "
            "Make them agree, or give each story its own id."
        )
    return values[0] if values else ""
