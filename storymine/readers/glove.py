"""Word vectors in GloVe's text format: on each line a word and its numbers, with spaces between."""

import re
from collections.abc import Collection
from itertools import takewhile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from storymine.errors import InputError
from storymine.readers.documents import check_text_size, reading

Vectors = dict[str, NDArray[np.float64]]

_WORD2VEC_HEADER = re.compile(r"\d+ \d+")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_FORMAT = "Give an unpacked GloVe text file, such as glove.6B.300d.txt."


def read_glove(path: Path, words: Collection[str]) -> Vectors:
    """Return the vectors of those `words` that the file has. It can be gigabytes, so no others are kept."""
    vectors: Vectors = {}
    width = 0
    try:
        with reading(path), path.open(encoding="utf-8-sig") as file:
            check_text_size(path, path.stat().st_size)
            for number, raw in enumerate(file, 1):
                line = raw.rstrip()
                if not line or (not width and _WORD2VEC_HEADER.fullmatch(line)):
                    continue
                width = width or _width(line, f"{path}, line {number}")
                spaces = line.count(" ")
                if spaces < width:
                    raise InputError(f"{path}, line {number}: expected a word and {width} numbers. {_FORMAT}")
                word, _, numbers = line.partition(" ")
                # More spaces than numbers mean a token with spaces in it, as glove.840B has.
                if spaces == width and word in words and word not in vectors:
                    vectors[word] = _vector(numbers, f"{path}, line {number}")
    except UnicodeDecodeError:  # most often the zip as it was downloaded
        raise InputError(f"{path} is not UTF-8 text. {_FORMAT}") from None
    if not width:
        raise InputError(f"{path} holds no vectors. {_FORMAT}")
    return vectors


def _width(line: str, where: str) -> int:
    numbers = list(takewhile(_NUMBER.fullmatch, reversed(line.split(" ")[1:])))
    if len(numbers) < 2:
        raise InputError(f"{where}: expected a word and its numbers, with spaces between. {_FORMAT}")
    return len(numbers)


def _vector(numbers: str, where: str) -> NDArray[np.float64]:
    fields = numbers.split(" ")
    for field in fields:
        if not _NUMBER.fullmatch(field):
            raise InputError(f"{where}: {field[:40]!r} is not a number. {_FORMAT}")
    return np.array(fields, dtype=np.float64)
