"""Reading a rule set from CSV or Parquet.

Its metadata is in columns too, as a spreadsheet keeps only those.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from storymine.errors import InputError
from storymine.readers.documents import decoded
from storymine.readers.tables.csv_rows import csv_rows
from storymine.rules.rule_set import SOURCED_RULES, Channels, RuleSet, antecedent_texts
from storymine.store.files import require_known_format

FORMAT_VERSION = 1
_SEPARATORS = ",;\t|"
_LINES_ABOVE_HEADER = 20
# Text that a spreadsheet would read as a formula, number, date or Boolean, after any leading apostrophes.
_UNSAFE = re.compile(r"'*(?:[\s\d.=+\-@]|(?:true|false)$)", re.IGNORECASE)
_WHOLE = re.compile(r"([0-9]{1,15})(?:[.,]00?)?")
_ANTECEDENT = re.compile(r"\[\s*[0-9]{1,10}(?:[\s,;]+[0-9]{1,10})*\s*\]")


def guarded(text: str) -> str:
    """Escape `text` with an apostrophe if a spreadsheet would not keep it as text.

    `_unguarded` undoes this.
    """
    return f"'{text}" if _UNSAFE.match(text) else text


def read_rule_file(path: Path) -> RuleSet:
    """Read a rule set. Confidences are recomputed from the counts, since a spreadsheet rounds them."""
    cells = _parquet_cells(path) if _is_parquet(path) else _csv_cells(path)
    if not cells.size:
        raise InputError(f"{path} holds no rules. `storymine rules export` writes a rule set.")
    require_known_format(path, cells.constant("format_version", _positive), FORMAT_VERSION)
    channels = Channels(
        cells.constant("backbone", lambda text: text or None),
        cells.constant("revision", lambda text: text or None),
        cells.constant("photo_size", lambda text: _positive(text) if text else None),
        cells.constant("top_k", _positive),
    )
    count, photos = (cells.parsed(name, _positive) for name in ("count", "antecedent_count"))
    if (row := pc.index(pc.greater(count, photos), True).as_py()) >= 0:
        raise InputError(f"{cells.where(row)}: `count` is more than `antecedent_count`. Correct the row.")
    antecedent, word = cells.parsed("antecedent", _antecedent), cells.parsed("word", _filled)
    confidence = pc.divide(count.cast(pa.float64()), photos)
    columns = [antecedent, word, count, photos, confidence, cells.parsed("source", _filled)]
    rules = pa.table(columns, schema=SOURCED_RULES)
    if "premise" in cells.header:
        rules = rules.append_column("premise", cells.parsed("premise", str))
    return RuleSet(rules, channels)


@dataclass(frozen=True)
class _Cells:
    """A file's cells as text. Each distinct text is parsed once."""

    path: Path
    header: list[str]
    columns: list[pa.Array]
    lines: list[int] | None = None

    @property
    def size(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def where(self, row: int) -> str:
        return f"{self.path}, line {self.lines[row]}" if self.lines else f"{self.path}, row {row + 1}"

    def parsed(self, name: str, parse: Callable[[str], Any]) -> pa.Array:
        if (found := self.header.count(name)) != 1:
            raise InputError(
                f"{self.path} has {found or 'no'} columns named `{name}`. "
                "A rule set needs the columns that `storymine rules export` writes, once each."
            )
        column = self.columns[self.header.index(name)]
        encoded, values = column.dictionary_encode(), []
        for text in encoded.dictionary.to_pylist():
            try:
                values.append(parse(text))
            except ValueError as error:
                where = self.where(pc.index(column, text).as_py())
                raise InputError(f"{where}: `{name}` must be {error}, not {text[:60]!r}.") from None
        return pa.array(values).take(encoded.indices)

    def constant(self, name: str, parse: Callable[[str], Any]) -> Any:
        """Return the value of a column that must be the same in every row."""
        values = self.parsed(name, parse)
        first, *others = pc.unique(values).to_pylist()
        if others:
            raise InputError(
                f"{self.where(values.to_pylist().index(others[0]))}: `{name}` is {others[0] or 'empty'}, "
                f"and {first or 'empty'} above. It must be the same in every row of a rule set."
            )
        return first


def _is_parquet(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(4) == b"PAR1"
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _parquet_cells(path: Path) -> _Cells:
    try:
        table = pq.ParquetFile(path).read()
        columns = [
            antecedent_texts(table) if name == "antecedent" else column.cast(pa.string())
            for name, column in zip(table.column_names, table.columns, strict=True)
        ]
    except (OSError, KeyError, pa.ArrowException) as error:
        raise InputError(f"{path} cannot be read as a rule set: {error}") from None
    return _Cells(path, table.column_names, [column.fill_null("").combine_chunks() for column in columns])


def _csv_cells(path: Path) -> _Cells:
    text = decoded(path)
    skipped, separator = _find_header(text, path)
    numbered = csv_rows(text, path, separator, skipped)
    _, header = next(numbered)
    rows, lines = [], []
    for line, cells in numbered:
        if "".join(cells[len(header) :]).strip():
            raise InputError(f"{path}, line {line}: it has more cells than the header. Check its quotes.")
        if cells != header:
            rows.append(cells[: len(header)] + [""] * (len(header) - len(cells)))
            lines.append(line)
    columns = [pa.array(map(_unguarded, column), pa.string()) for column in zip(*rows, strict=True)]
    return _Cells(path, [*map(_name, header)], columns, lines)


def _find_header(text: str, path: Path) -> tuple[int, str]:
    """Return the number of lines above the header, and the file's separator."""
    for number, line in enumerate(text.split("\n", _LINES_ABOVE_HEADER)[:_LINES_ABOVE_HEADER]):
        for separator in _SEPARATORS:
            if {"antecedent", "word"} <= set(map(_name, line.split(separator))):
                return number, separator
    raise InputError(
        f"{path} is not a rule set: it has no header with `antecedent` and `word`. "
        "`storymine rules export` writes one."
    )


def _name(cell: str) -> str:
    return "_".join(re.findall("[a-z0-9]+", cell.lower()))


def _unguarded(cell: str) -> str:
    text = cell.strip()
    return text[1:] if text.startswith("'") and _UNSAFE.match(text) else text


def _positive(text: str) -> int:
    if not (match := _WHOLE.fullmatch(text)) or not int(match[1]):
        raise ValueError("a whole number above 0, without separators")
    return int(match[1])


def _antecedent(text: str) -> list[int]:
    channels = sorted(set(map(int, re.findall("[0-9]+", text)))) if _ANTECEDENT.fullmatch(text) else []
    if not channels or channels[-1] >= 2**31:
        raise ValueError("channels in brackets, such as [181, 609]")
    return channels


def _filled(text: str) -> str:
    if not text:
        raise ValueError("some text")
    return text
