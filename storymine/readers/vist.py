"""VIST's official annotation files: stories in sequence (`sis/`) and descriptions in isolation (`dii/`)."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from storymine.errors import InputError
from storymine.readers.corpus import SPLIT_NAMES, AlbumPhoto, Caption, Corpus, Reject, Story
from storymine.readers.documents import as_position, as_text
from storymine.readers.names import files_under
from storymine.readers.tables.columns import VIST, VIST_KEYS
from storymine.readers.tables.formats import read_records
from storymine.readers.tables.records import RecordFile, Row, table_of
from storymine.readers.tables.story_groups import cell_text
from storymine.text.tokens import normalise

_FILE = re.compile(rf"({'|'.join(SPLIT_NAMES)})\.(story-in-sequence|description-in-isolation)\.json")


def read_vist(folder: Path) -> Corpus:
    if not folder.is_dir():
        raise InputError(f"{folder} is a file. Give the VIST folder that holds sis/ and dii/.")
    files: dict[tuple[str, str], Path] = {}
    for name in files_under(folder):
        if match := _FILE.fullmatch(name.rpartition("/")[2].lower()):
            first = files.setdefault((match[2], SPLIT_NAMES[match[1]]), folder / name)
            if first != folder / name:
                raise InputError(f"{first} and {folder / name} are the same split. Give a folder with one.")
    if not any(tier == "story-in-sequence" for tier, _ in files):
        raise InputError(f"{folder} has no VIST stories. Expected sis/train.story-in-sequence.json in it.")

    corpus = Corpus([folder])
    for (tier, split), path in files.items():
        if tier == "story-in-sequence":
            add_stories(corpus, path, split)
        else:
            add_captions(corpus, path)
    _join_spellings(corpus)
    return corpus


def _join_spellings(corpus: Corpus) -> None:
    """Restore the leading zeros of photo ids that one file stores as numbers and another as text."""
    ids = {photo for story in corpus.stories for photo in story.photo_ids}
    ids |= {key for key, _ in chain(corpus.captions, corpus.album_photos)}
    padded = {bare: key for key in sorted(ids) if key[0] == "0" and (bare := key.lstrip("0")) in ids}
    for story in corpus.stories:
        story.photo_ids[:] = [padded.get(key, key) for key in story.photo_ids]
    if padded:
        corpus.captions = [Caption(padded.get(key, key), text) for key, text in corpus.captions]
        corpus.album_photos = {AlbumPhoto(padded.get(key, key), album) for key, album in corpus.album_photos}


def add_stories(corpus: Corpus, path: Path, split: str) -> None:
    stories = defaultdict(list)
    for row in _annotations(corpus, path, required=("story", "photo", "position")):
        story_id, photo_id, album_id = (cell_text(row, role) for role in ("story", "photo", "album"))
        position = as_position(row.fields["position"], row.where)
        stories[story_id].append((position, photo_id, _sentence(row), album_id))
    for story_id, entries in stories.items():
        positions, photo_ids, sentences, albums = map(list, zip(*sorted(set(entries)), strict=True))
        if len(set(positions)) < len(positions):
            corpus.rejects.append(Reject(story_id, "unclear_order", f"its positions are {positions}"))
        elif positions != list(range(len(positions))):
            corpus.rejects.append(Reject(story_id, "story_lacks_sentence", f"its positions are {positions}"))
        else:
            corpus.add_story(Story(story_id, albums[0], split, photo_ids, sentences))


def add_captions(corpus: Corpus, path: Path) -> None:
    for row in _annotations(corpus, path, required=("photo",)):
        if text := normalise(_sentence(row)):
            corpus.captions.append(Caption(cell_text(row, "photo"), text))
        else:
            corpus.rejects.append(Reject(cell_text(row, "photo"), "empty_caption", row.where))


def _sentence(row: Row) -> str:
    return as_text(row.fields.get("sentence") or row.fields.get("original"), row.where)


def _annotations(corpus: Corpus, path: Path, required: tuple[str, ...]) -> Iterator[Row]:
    """Yield a file's annotations, and record the album of each of its photos in `corpus`."""
    file = read_records(path, VIST, keys=frozenset({"annotations", "images", *VIST_KEYS.values()}))
    if file.section != "annotations":
        raise InputError(f'{path} has no "annotations" list, so it is not a VIST annotation file.')
    for row in table_of(RecordFile(path, VIST, file.images)).rows:
        corpus.add_to_album(cell_text(row, "album"), [cell_text(row, "id")])
    for row in table_of(file).rows:
        for role in required:
            if row.fields.get(role) in (None, ""):
                raise InputError(f'{row.where} has no "{VIST_KEYS[role]}". Add it, or remove the annotation.')
        corpus.add_to_album(cell_text(row, "album"), [cell_text(row, "photo")])
        yield row
