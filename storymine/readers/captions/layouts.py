"""Finding a caption data set's file and photos, and the reader for it."""

import re
from pathlib import Path

from storymine.errors import InputError
from storymine.readers.captions.coco import add_json
from storymine.readers.captions.flickr import add_flickr
from storymine.readers.corpus import Corpus
from storymine.readers.names import files_under
from storymine.readers.tables.columns import Chosen

_TOKEN_FILE = re.compile(r"(?<!\.lemma)\.token(\.txt)?$", re.IGNORECASE)
_TABLE_FILE = re.compile(r"(^|/)(captions\.(txt|csv)|results\.csv)$", re.IGNORECASE)
_JSON_FILE = re.compile(r"(captions|(^|/)dataset)[^/]*\.json$", re.IGNORECASE)
# COCO and Flickr8k unpack their text into a folder beside the photos.
_TEXT_FOLDERS = ("annotations", "flickr8k_text")


def read_captions(path: Path, columns: Chosen | None = None) -> Corpus:
    """Read a caption file, or the one caption file under a folder. Each caption is also a one-photo story."""
    if path.is_dir():
        file, folder = _caption_file(path), path
    else:
        file, folder = path, path.parent.parent if path.parent.name.lower() in _TEXT_FOLDERS else path.parent
    corpus = Corpus([folder])
    if file.suffix.lower() != ".json":
        add_flickr(corpus, file, columns)
    elif columns:
        raise InputError(
            f"--column is for tables, and {file} is read as COCO's or Karpathy's JSON. Leave it out."
        )
    else:
        add_json(corpus, file)
    return corpus


def _caption_file(folder: Path) -> Path:
    names = list(files_under(folder))
    by_layout = (list(filter(layout.search, names)) for layout in (_TOKEN_FILE, _TABLE_FILE, _JSON_FILE))
    if not (found := next(filter(None, by_layout), None)):
        raise InputError(
            f"{folder} has no *.token.txt, captions.txt, captions*.json or dataset*.json. "
            "Give the caption file itself. A table with a row for each photo and caption may have any name, "
            "and must be CSV or JSON Lines: convert Parquet, or a .txt file for each photo, to one of those."
        )
    if len(found) > 1:
        raise InputError(f"{folder} has several caption files ({', '.join(found[:5])}). Give one of them.")
    return folder / found[0]
