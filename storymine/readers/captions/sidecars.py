"""Captions in a `.txt` file beside each photo, with one caption on each line."""

import posixpath
from collections.abc import Iterator, Sequence
from pathlib import Path

from storymine.readers.corpus import Corpus, Reject
from storymine.readers.documents import decoded
from storymine.readers.names import has_photo_suffix, without_photo_suffix
from storymine.readers.tables.records import Row


def has_sidecars(names: Sequence[str]) -> bool:
    photos, texts = _by_stem(names)
    return not photos.keys().isdisjoint(texts)


def sidecar_rows(corpus: Corpus, folder: Path, names: Sequence[str]) -> Iterator[Row]:
    """Yield a row for each photo among `names`. Text files that lack a photo are rejected in `corpus`."""
    photos, texts = _by_stem(names)
    for stem, (photo, *rivals) in photos.items():
        files = texts.pop(stem, [])
        lines = [line for name in files for line in decoded(folder / name).split("\n") if line.strip()]
        # Without its extension, a name that different photos share is rejected as ambiguous.
        parent, name = posixpath.split(without_photo_suffix(photo) if rivals else photo)
        where = str(folder / files[0]) if files else f"{folder / photo} has no .txt beside it"
        yield Row(where, {"photo": name, "folder": parent, "sentence": lines})
    for name, *_ in texts.values():
        corpus.rejects.append(Reject(name, "caption_without_photo", f"no photo is named like {name}"))


def _by_stem(names: Sequence[str]) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """Group the photos and the text files by the path that `a.jpg`, `a.txt` and `a.jpg.txt` share."""
    photos: dict[str, list[str]] = {}
    texts: dict[str, list[str]] = {}
    for name in names:
        if has_photo_suffix(name):
            photos.setdefault(without_photo_suffix(name), []).append(name)
        elif name.lower().endswith(".txt"):
            texts.setdefault(without_photo_suffix(name[:-4]), []).append(name)
    return photos, texts
