"""VIST's official annotation files: stories in sequence (`sis/`) and descriptions in isolation (`dii/`)."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from storymine.errors import InputError
from storymine.readers.corpus import SPLIT_NAMES, AlbumPhoto, Caption, Corpus, Reject, Story
from storymine.readers.documents import as_position, as_text, read_json
from storymine.readers.names import files_under
from storymine.text.tokens import normalise

_FILE = re.compile(rf"({'|'.join(SPLIT_NAMES)})\.(story-in-sequence|description-in-isolation)\.json")
_ORDER = "worker_arranged_photo_order"
_STORY_KEYS = ("story_id", "photo_flickr_id", _ORDER)
_KEYS = frozenset({"annotations", "images", "id", "album_id", "text", "original_text", *_STORY_KEYS})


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
    for where, annotation in _annotations(corpus, path, required=_STORY_KEYS):
        story_id, position = as_text(annotation["story_id"], where), as_position(annotation[_ORDER], where)
        photo_id, album_id = (as_text(annotation.get(key), where) for key in ("photo_flickr_id", "album_id"))
        stories[story_id].append((position, photo_id, _sentence(annotation, where), album_id))
    for story_id, entries in stories.items():
        positions, photo_ids, sentences, albums = map(list, zip(*sorted(set(entries)), strict=True))
        if len(set(positions)) < len(positions):
            corpus.rejects.append(Reject(story_id, "unclear_order", f"its positions are {positions}"))
        elif positions != list(range(len(positions))):
            corpus.rejects.append(Reject(story_id, "story_lacks_sentence", f"its positions are {positions}"))
        else:
            corpus.add_story(Story(story_id, albums[0], split, photo_ids, sentences))


def add_captions(corpus: Corpus, path: Path) -> None:
    for where, annotation in _annotations(corpus, path, required=("photo_flickr_id",)):
        photo_id = as_text(annotation["photo_flickr_id"], where)
        if text := normalise(_sentence(annotation, where)):
            corpus.captions.append(Caption(photo_id, text))
        else:
            corpus.rejects.append(Reject(photo_id, "empty_caption", where))


def _sentence(annotation: dict[str, Any], where: str) -> str:
    return as_text(annotation.get("text") or annotation.get("original_text"), where)


def _annotations(
    corpus: Corpus, path: Path, required: tuple[str, ...]
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield (location, annotation) for a file, and record the album of each of its photos in `corpus`."""
    document = read_json(path, _KEYS)
    if not isinstance(document, dict) or not isinstance(document.get("annotations"), list):
        raise InputError(f'{path} has no "annotations" list, so it is not a VIST annotation file.')
    images = document.get("images")
    for number, image in enumerate(images if isinstance(images, list) else (), 1):
        where = f"{path}, image {number}"
        if not isinstance(image, dict):
            raise InputError(f'{where} is not an object with "id" and "album_id". Correct or remove it.')
        corpus.add_to_album(as_text(image.get("album_id"), where), [as_text(image.get("id"), where)])
    for number, entry in enumerate(document["annotations"], 1):
        where = f"{path}, annotation {number}"
        for annotation in entry if isinstance(entry, list) else [entry]:
            for key in required:
                if not isinstance(annotation, dict) or annotation.get(key) in (None, ""):
                    raise InputError(f'{where} has no "{key}". Add it, or remove the annotation.')
            photo_id = as_text(annotation["photo_flickr_id"], where)
            corpus.add_to_album(as_text(annotation.get("album_id"), where), [photo_id])
            yield where, annotation
