"""From records with a photo and its captions to a corpus, in the same way for every layout."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from storymine.readers.captions.flickr import unlisted_rejects
from storymine.readers.corpus import Corpus, Reject
from storymine.readers.documents import as_text, listed
from storymine.readers.names import has_photo_suffix, without_photo_suffix
from storymine.readers.stories import split_of
from storymine.readers.tables.columns import COCO, COCO_IMAGES, KARPATHY
from storymine.readers.tables.flags import caption_flag
from storymine.readers.tables.overlooked_columns import check_caption_columns
from storymine.readers.tables.records import RecordFile, Row, table_of
from storymine.readers.tables.spreadsheet_damage import check_unrounded
from storymine.readers.tables.story_groups import cell_text


def caption_rows(corpus: Corpus, file: RecordFile) -> list[Row]:
    """Give a file's records their roles, and note its columns and any list of its photos in `corpus`."""
    roles = {"annotations": COCO, "images": KARPATHY}.get(file.section)
    table = table_of(replace(file, roles=roles.choosing(file.roles.chosen)) if roles else file)
    if not roles:
        check_caption_columns(table)
    corpus.columns = table.columns
    for row in table_of(RecordFile(file.path, COCO_IMAGES, file.images)).rows:
        if name := cell_text(row, "photo"):
            corpus.file_names[cell_text(row, "id")] = name
    if roles is COCO:
        return [row._replace(fields=row.fields | {"id": cell_text(row, "photo")}) for row in table.rows]
    return table.rows


def add_captions(corpus: Corpus, rows: Sequence[Row], splits: Mapping[str, str]) -> None:
    """Add each caption as a story of one photo, with the id `PHOTO#N` unless its record has a `story` id.

    `splits` has the split of each case-folded photo id, for a data set that lists them in other files.
    """
    seen: Counter[str] = Counter()
    unlisted = {}
    for row, (photo_id, path) in zip(rows, _photos(rows), strict=True):
        split = splits.get(photo_id.casefold(), split_of(row))
        if splits and not split:
            unlisted[photo_id] = path
            continue
        if path:
            corpus.file_names[photo_id] = path
        if not (texts := _texts(row)):
            corpus.rejects.append(Reject(photo_id, "no_caption", row.where))
        for text in texts:
            if flag := caption_flag(row.fields):
                corpus.rejects.append(Reject(photo_id, "flagged_caption", f"{row.where} is marked {flag}"))
            else:
                story_id = cell_text(row, "story") or f"{photo_id}#{seen[photo_id]}"
                corpus.add_caption_story(story_id, photo_id, split, text, row.where)
            seen[photo_id] += 1
    corpus.rejects += unlisted_rejects(unlisted, splits, corpus.file_names)


def _photos(rows: Sequence[Row]) -> list[tuple[str, str]]:
    """Return each row's photo id and path. The id has a folder or an extension only where one is needed.

    COCO's rows give an `id` and no path.
    """
    folders, files = defaultdict(set), defaultdict(set)
    named = []
    for row in rows:
        check_unrounded(row.fields.get("photo"), row.where, "photo")
        name, folder = cell_text(row, "photo"), cell_text(row, "folder")
        folders[without_photo_suffix(name)].add(folder)
        named.append((without_photo_suffix(name), path := name and posixpath.join(folder, name)))
        if has_photo_suffix(path):
            files[without_photo_suffix(path)].add(path.lower())

    def photo_id(stem: str, path: str) -> str:
        if len(files[without_photo_suffix(path)]) > 1:
            return path
        return stem if len(folders[stem]) == 1 else without_photo_suffix(path)

    return [
        (row.fields["id"], "") if "id" in row.fields else (photo_id(stem, path), path)
        for row, (stem, path) in zip(rows, named, strict=True)
    ]


def _texts(row: Row) -> list[str]:
    cell = listed(row.fields.get("sentence"))
    return [as_text(text, row.where) for text in (cell if isinstance(cell, list) else [cell])]
