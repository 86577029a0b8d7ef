"""Finding a caption data set's files and photos, and the splits that their names give."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from storymine.errors import InputError
from storymine.readers.captions.flickr import numbered_rows, split_lists
from storymine.readers.captions.rows import add_captions, caption_rows
from storymine.readers.captions.sidecars import has_sidecars, sidecar_rows
from storymine.readers.corpus import SPLIT_NAMES, Corpus
from storymine.readers.names import files_under
from storymine.readers.tables.columns import CAPTIONED, Chosen, Roles
from storymine.readers.tables.embedded_photos import EmbeddedPhotos
from storymine.readers.tables.formats import read_records
from storymine.readers.tables.records import Row
from storymine.readers.tables.story_groups import cell_text

TOKEN_FILE = re.compile(r"(?<!\.lemma)\.token(\.txt)?$", re.IGNORECASE)
_TABLE_FILE = re.compile(r"(^|/)(captions\.(txt|csv)|results\.csv)$", re.IGNORECASE)
# Hugging Face describes a data set in `dataset_info.json` and the like.
_JSON_FILE = re.compile(r"(captions|(^|/)dataset(?!_info|_dict))[^/]*\.json$", re.IGNORECASE)
_OTHER_TABLE_FILE = re.compile(r"(^|/)captions\.(tsv|jsonl|xlsx)$", re.IGNORECASE)
_METADATA_FILE = re.compile(r"(^|/)metadata\.(jsonl|csv|parquet)$", re.IGNORECASE)
# COCO and Flickr8k unpack their text into a folder beside the photos.
_TEXT_FOLDERS = ("annotations", "flickr8k_text")


class NoCaptions(InputError):
    """A folder holds no layout of captions."""


def read_captions(
    path: Path,
    columns: Chosen | None = None,
    embedded: EmbeddedPhotos | None = None,
    roles: Roles = CAPTIONED,
) -> Corpus:
    """Read a caption file, or the captions under a folder. Each caption is also a one-photo story."""
    embedded, roles = embedded or EmbeddedPhotos(None), roles.choosing(columns)
    is_beside_photos = not path.is_dir() and path.parent.name.lower() in _TEXT_FOLDERS
    corpus = Corpus([path if path.is_dir() else path.parent.parent if is_beside_photos else path.parent])
    names = _source_files(path) if path.is_dir() else []
    if file := _single_file(path, names) if path.is_dir() else path:
        rows = _file_rows(corpus, file, roles, embedded)
        # COCO's and Karpathy's files have splits of their own, which Flickr8k's lists must not override.
        splits = {} if file.suffix.lower() == ".json" else split_lists(file.parent)
    else:
        rows, splits = _folder_rows(corpus, path, names, roles, embedded), {}
    if not rows:
        raise InputError(
            f"{file or path} has no captions. Give a file with a photo and a caption in each row."
        )
    add_captions(corpus, rows, splits)
    return corpus


def _source_files(folder: Path) -> list[str]:
    """List the files under `folder`, except those of any workspace in it, whose tables are Parquet too."""
    names = list(files_under(folder))
    workspaces = tuple(
        name.removesuffix("workspace.json") for name in names if name.endswith("/workspace.json")
    )
    return [name for name in names if not name.startswith(workspaces)]


def _single_file(folder: Path, names: Sequence[str]) -> Path | None:
    if has_sidecars(names):  # tools that train on such folders keep their settings under this name
        names = [name for name in names if posixpath.basename(name) != "dataset.json"]
    for layout in (TOKEN_FILE, _TABLE_FILE, _JSON_FILE, _OTHER_TABLE_FILE):
        if len(found := list(filter(layout.search, names))) > 1:
            raise InputError(
                f"{folder} has several caption files ({', '.join(found[:5])}). Give one of them."
            )
        if found:
            return folder / found[0]
    return None


def _file_rows(corpus: Corpus, file: Path, roles: Roles, embedded: EmbeddedPhotos) -> list[Row]:
    if not roles.chosen and (rows := numbered_rows(file)):
        return rows
    return caption_rows(corpus, read_records(file, roles, embedded))


def _folder_rows(
    corpus: Corpus, folder: Path, names: Sequence[str], roles: Roles, embedded: EmbeddedPhotos
) -> list[Row]:
    """Read a layout of many files: Hugging Face's `imagefolder`, a text beside each photo, or Parquet."""
    files = list(filter(_METADATA_FILE.search, names))
    if len(set(map(posixpath.dirname, files))) < len(files):
        raise InputError(f"{folder} has several metadata files in one folder. Give one of them, or keep one.")
    # img2dataset writes both text files and Parquet, and only the former name their photos.
    if not files and has_sidecars(names):
        if roles.chosen:
            raise InputError(f"--column is for tables, and {folder} has a .txt for each photo. Leave it out.")
        return _with_splits([("", row) for row in sidecar_rows(corpus, folder, names)])
    files = files or _shards(folder, names)
    rows = []
    for name in files:
        for row in _file_rows(corpus, folder / name, roles, embedded):
            parent = "" if cell_text(row, "photo") in embedded.files else posixpath.dirname(name)
            rows.append((name, row._replace(fields=row.fields | {"folder": parent})))
    return _with_splits(rows)


def _shards(folder: Path, names: Sequence[str]) -> list[str]:
    if not (files := [name for name in names if name.lower().endswith(".parquet")]):
        raise NoCaptions(
            f"{folder} has no *.token.txt, captions.txt, captions*.json, dataset*.json, metadata.jsonl or "
            "*.parquet, and no .txt beside a photo. Give the caption file itself, which may have any name."
        )
    # Hugging Face keeps each variant of a data set, such as a language, in a folder of its own.
    variants = {"/".join(x for x in name.split("/")[:-1] if not _split_of(x)) for name in files}
    if len(variants) > 1:
        listed = ", ".join(sorted(name or "." for name in variants)[:5])
        raise InputError(f"{folder} has Parquet files in several folders ({listed}). Give one of them.")
    return files


def _split_of(name: str) -> str:
    """The split that a folder is named for, as in `val2017`, Spark's `split=val` or Hugging Face's `eval`."""
    word = re.sub(r"^split=|[-_]?\d+$", "", name.lower())
    return "test" if word == "eval" else SPLIT_NAMES.get(word, "")


def _with_splits(rows: Sequence[tuple[str, Row]]) -> list[Row]:
    """Give each (file, row) without a split the one that its file or its photo's folder is named for."""

    def named(file: str, row: Row) -> str:
        folders = f"{posixpath.dirname(file)}/{cell_text(row, 'folder')}/{cell_text(row, 'photo')}"
        words = [*folders.lower().split("/")[:-1], *re.split("[^a-z]", posixpath.basename(file).lower())]
        return next(filter(None, map(_split_of, words)), "")

    splits = [named(file, row) for file, row in rows]
    # Hugging Face calls a data set that was never split `train`, and training needs held-out photos.
    if set(splits) == {"train"}:
        return [row for _, row in rows]
    return [
        row._replace(fields=row.fields | {"split": cell_text(row, "split") or split})
        for (_, row), split in zip(rows, splits, strict=True)
    ]
