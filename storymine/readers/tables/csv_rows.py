"""Parsing delimited text. Every quoting mistake is raised as an `InputError` that names its line."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from storymine.errors import InputError
from storymine.readers.names import has_photo_suffix

# The csv module's messages, in plainer words.
_PROBLEMS = {
    "unexpected end of data": "a quote opens here and is never closed",
    "expected after": "a quote opens here and is not closed at the end of its cell",
    "field limit": f"a quote is not closed, or a cell has over {csv.field_size_limit():,} characters",
}


def csv_rows(text: str, path: Path, separator: str, skipped: int = 0) -> Iterator[tuple[int, list[str]]]:
    """Yield (number of its first line, cells) for each non-empty row, after the first `skipped` lines."""
    lines = io.StringIO(text).readlines()
    reader = csv.reader(lines[skipped:], delimiter=separator, skipinitialspace=True, strict=True)
    start = skipped
    try:
        for cells in reader:
            end = skipped + reader.line_num
            if end - start > 1 and _are_rows(lines[start:end], cells, separator):
                raise csv.Error(f"a quote opens here, and takes in the rows down to line {end}")
            if "".join(cells).strip():
                yield start + 1, cells
            start = end
    except csv.Error as error:
        problem = next((words for sign, words in _PROBLEMS.items() if sign in str(error)), str(error))
        raise InputError(
            f"{path}, line {start + 1}: {problem}. Check the quotes in the row that starts "
            f"{lines[start][:40].strip()!r}: quote a text as a whole, and double each quote within it."
        ) from None


def _are_rows(lines: list[str], cells: list[str], separator: str) -> bool:
    """Whether the lines of one multi-line row are really separate rows that two stray quotes have joined.

    If so, each line has an id or a photo's name in the same column, or starts with one word and a separator
    that no space follows. The lines of a story do neither.
    """
    rows = [line.split(separator) for line in lines if line.strip(f"{separator} \n")]
    if len(rows) < 2 or any(len(row) < max(len(cells), 2) for row in rows):
        return False
    if all(" " not in first and not second.startswith((" ", "\n")) for first, second, *_ in rows):
        return True
    # Text may hold separators, so the columns after it are counted from the end.
    spanning = next((place for place, cell in enumerate(cells) if "\n" in cell), 0)
    places = [*range(spanning), *range(spanning + 1 - len(cells), 0)]
    return any(all(_is_key(row[place].strip(' "\n')) for row in rows) for place in places)


def _is_key(cell: str) -> bool:
    return has_photo_suffix(cell) or (" " not in cell and re.search(r"\d", cell) is not None)
