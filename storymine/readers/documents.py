"""Reading text and JSON files. Every failure to read one is raised as an `InputError`."""

import ast
import json
import logging
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from storymine.errors import InputError

MAX_TEXT_BYTES = 4 * 2**30
_OTHER_FORMATS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods", ".numbers"), "a spreadsheet. Save it as CSV (UTF-8)"),
    ".parquet": "Parquet, which is not read here. Save its rows as CSV or JSON Lines",
}
_ENCODINGS = ("utf-8", "utf-16le", "utf-16be", "windows-1252")
_SAVE_AS_UTF8 = "Save it as UTF-8 (in Excel, as CSV UTF-8)."
_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|\d++""")
_adapter = cache(TypeAdapter)
# It warns of replaced characters, which are refused here, and does so for an empty file too.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def check_text_size(path: Path, size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise InputError(
            f"{path} has {size / 2**30:.1f} GiB, and the limit for a text file is "
            f"{MAX_TEXT_BYTES >> 30} GiB. Split it into several data sets."
        )


def decoded(path: Path) -> str:
    """Return a file's text, with every line ending in a line feed.

    A byte order mark decides the encoding. Without one, valid UTF-8 is UTF-8, and the rest is Windows-1252.
    """
    from bs4 import UnicodeDammit  # as slow to import as all of deltalake, and `status` reads no text

    if other := _OTHER_FORMATS.get(path.suffix.lower()):
        raise InputError(f"{path} is {other}.")
    with reading(path):
        check_text_size(path, path.stat().st_size)
        # Detectors that guess from letter frequencies misread short files, and this fixed order does not.
        read = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"])
    if not (text := read.unicode_markup):
        return ""
    allowed = [read.detector.sniffed_encoding] if read.detector.sniffed_encoding in _ENCODINGS else _ENCODINGS
    if read.original_encoding not in allowed or read.contains_replacement_characters:
        raise InputError(f"{path} is not UTF-8 text. {_SAVE_AS_UTF8}")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if (null := text.find("\0")) >= 0:
        line = text.count("\n", 0, null) + 1
        raise InputError(
            f"{path}, line {line}, has a NUL character, so it is damaged or not UTF-8 text. {_SAVE_AS_UTF8}"
        )
    if read.original_encoding == "windows-1252":
        _note_windows_1252(path)
    return text


@cache
def _note_windows_1252(path: Path) -> None:
    """Say so once for a file, because text in another code page looks the same to the decoder."""
    logging.getLogger(__name__).warning(
        "%s is not UTF-8, so it was read as Windows-1252. If it is neither, save it as UTF-8.", path
    )


def parse_json(text: str, path: Path, first_line: int = 1, hook: Callable[[Any], Any] | None = None) -> Any:
    """Parse `text`, which starts on `first_line` of `path`. `hook` builds each object from its pairs."""
    try:
        return json.loads(text, object_pairs_hook=hook)
    except json.JSONDecodeError as error:
        where = f"{path}, line {first_line + error.lineno - 1}, column {error.colno}"
        raise InputError(f"{where}: this is not valid JSON ({error.msg}). Correct it there.") from None
    except (RecursionError, ValueError):
        raise InputError(
            f"{path}, line {first_line}: the JSON has too long a number, or is nested some 1,000 deep."
        ) from None


def read_json(path: Path, keys: frozenset[str] | None = None) -> Any:
    """If `keys` is given, objects keep only those, since unused fields are most of a large file."""
    prune = (lambda pairs: {key: value for key, value in pairs if key in keys}) if keys else None
    return parse_json(decoded(path), path, hook=prune)


def json_records(text: str, path: Path) -> Iterator[tuple[str, Any]]:
    """Yield (location, value) for JSON Lines or one JSON list. A location reads "line 3" or "item 3"."""
    if text.lstrip().startswith("["):
        return ((f"item {n}", record) for n, record in enumerate(parse_json(text, path), 1))
    lines = enumerate(text.split("\n"), 1)
    return ((f"line {n}", parse_json(line, path, n)) for n, line in lines if line.strip())


def as_shape(value: Any, shape: Any, where: str) -> Any:
    """Validate parsed JSON against the type `shape`. `where` starts the message of any error."""
    try:
        return _adapter(shape).validate_python(value)
    except ValidationError as error:
        first = error.errors()[0]
        at = f", at {'.'.join(map(str, first['loc']))}" if first["loc"] else ""
        problem = "expected a JSON object" if first["type"] == "model_type" else first["msg"]
        raise InputError(f"{where}{at}: {problem[0].lower()}{problem[1:]}.") from None


def as_labels(value: Any, where: str) -> dict[int, str]:
    """Map label numbers to names, from a JSON list of names or an object whose keys are numbers."""
    numbered = value if isinstance(value, dict) else dict(enumerate(as_shape(value, list[str], where)))
    return {key: as_text(name, where) for key, name in as_shape(numbered, dict[int, str], where).items()}


def as_text(value: Any, where: str) -> str:
    """Normalise a field that holds text or an id. Files write the same id as 7, 7.0, "7" and "7.0"."""
    if value is None or value != value:  # pandas writes NaN for an empty field
        return ""
    if isinstance(value, list | dict | bool | bytes):
        raise InputError(
            f"{where}: expected text or a number, and found {json.dumps(value, default=str)[:60]}."
        )
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
    if text.endswith(".0") and text[:-2].isdecimal():
        return text[:-2]
    # JSON can hold a lone surrogate (half of an emoji), which Arrow cannot store.
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode())


def listed(cell: Any) -> Any:
    """Parse a cell that holds a list as JSON or pandas writes it.

    Other cells, like `[male] ran`, are unchanged.
    """
    if isinstance(cell, str) and re.fullmatch(r"""\[\s*["'\d].*\]""", cell.strip(), re.DOTALL):
        # NumPy writes no commas, and Python would join the strings.
        if not _ITEM.sub("", cell.strip()[1:-1]).strip():
            cell_items = _ITEM.findall(cell)
            cell = f"[{', '.join(cell_items)}]" if len(cell_items) > 1 else cell
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return list(parse(cell.strip()))
    return cell


def as_position(value: Any, where: str) -> int:
    try:
        return int(as_text(value, where))
    except ValueError:
        raise InputError(f"{where}: a photo's position must be a whole number, not {value!r}.") from None
