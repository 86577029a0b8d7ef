"""Reading text and JSON files. Every failure to read one is raised as an `InputError`."""

import ast
import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TextIO

from pydantic import TypeAdapter, ValidationError

from storymine.errors import InputError

MAX_TEXT_BYTES = 4 * 2**30
_OTHER_FORMATS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods", ".numbers"), "a spreadsheet. Save it as CSV (UTF-8)"),
    ".parquet": "Parquet, which is not read here. Save its rows as CSV or JSON Lines, for example with "
    "pandas.read_parquet(PATH).to_csv(...), and any photos that it holds as files",
}
_adapter = cache(TypeAdapter)


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    if other := _OTHER_FORMATS.get(path.suffix.lower()):
        raise InputError(f"{path} is {other}.")
    try:
        if (size := path.stat().st_size) > MAX_TEXT_BYTES:
            raise InputError(
                f"{path} has {size / 2**30:.1f} GiB, and the limit for a text file is "
                f"{MAX_TEXT_BYTES >> 30} GiB. Split it into several data sets."
            )
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel, as CSV UTF-8).") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def parse_json(text: str, path: Path, first_line: int = 1, keys: frozenset[str] | None = None) -> Any:
    """Parse `text`, which starts on `first_line` of `path`.

    If `keys` is given, objects keep only those keys, since unused fields are most of a large annotation file.
    """
    prune = (lambda pairs: {key: value for key, value in pairs if key in keys}) if keys else None
    try:
        return json.loads(text, object_pairs_hook=prune)
    except json.JSONDecodeError as error:
        where = f"{path}, line {first_line + error.lineno - 1}, column {error.colno}"
        raise InputError(f"{where}: this is not valid JSON ({error.msg}). Correct it there.") from None
    except (RecursionError, ValueError):
        raise InputError(
            f"{path}, line {first_line}: the JSON has too long a number, or is nested some 1,000 deep."
        ) from None


def read_json(path: Path, keys: frozenset[str] | None = None) -> Any:
    with open_text(path) as file:
        return parse_json(file.read(), path, keys=keys)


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
    if isinstance(value, list | dict | bool):
        raise InputError(f"{where}: expected text or a number, and found {json.dumps(value)[:60]}.")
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
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return list(parse(cell.strip()))
    return cell


def as_position(value: Any, where: str) -> int:
    try:
        return int(as_text(value, where))
    except ValueError:
        raise InputError(f"{where}: a photo's position must be a whole number, not {value!r}.") from None
