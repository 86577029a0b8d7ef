"""The records of a user's CSV or JSON file, with their cells under the roles of their columns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from storymine.errors import InputError
from storymine.readers.documents import json_records, open_text
from storymine.readers.tables.columns import Places, Roles, plain
from storymine.readers.tables.csv_rows import csv_rows

_SEPARATORS = ",;\t|"
_LINES_ABOVE_HEADER = 50


class Record(NamedTuple):
    """A row of a CSV or JSON file, before its columns are given roles."""

    where: str
    header: tuple[str, ...]
    cells: Sequence[Any]
    sheet: int = 0
    """How many times the header was repeated above this row, as happens when sheets are pasted together."""


class Row(NamedTuple):
    where: str
    fields: dict[str, Any]
    """The cells by role."""
    others: Mapping[str, Any] = MappingProxyType({})
    """The cells of the columns that have no role, by name."""
    sheet: int = 0


@dataclass(frozen=True)
class Table:
    path: Path
    roles: Roles
    rows: list[Row]
    used: dict[str, str]
    """The name of each role's column."""
    ignored: list[str]
    is_csv: bool = False

    @property
    def columns(self) -> dict[str, Any]:
        return {"used": self.used, "ignored": self.ignored} if self.used else {}


def read_table(path: Path, roles: Roles) -> Table:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the CSV or JSON Lines file of your stories.")
    with open_text(path) as file:
        text = file.read()
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel, as CSV UTF-8).")
    if path.suffix.lower() in (".jsonl", ".ndjson", ".json") or text.lstrip().startswith("{"):
        return table_of(path, roles, _json_records(text, path))
    skipped, separator = _find_header(text, path, roles)
    records = under_header(path, roles, csv_rows(text, path, separator, skipped))
    return table_of(path, roles, records, is_csv=True)


def table_of(path: Path, roles: Roles, records: Iterable[Record], is_csv: bool = False) -> Table:
    """Give the records' cells their roles.

    Records may differ in their headers, as JSON objects do, but together they must have the needed roles.
    """
    known: dict[tuple[str, ...], tuple[Places, dict[str, int]]] = {}
    rows = []
    used: dict[str, str] = {}
    for where, header, cells, sheet in records:
        if header not in known:
            places = roles.places(header)
            if places.keys().isdisjoint(roles.needed):
                roles.check(header, where)
            taken = {place for found in places.values() for place in found}
            names = (name.strip() or f"column {place}" for place, name in enumerate(header, 1))
            known[header] = places, {name: place for place, name in enumerate(names) if place not in taken}
            used |= {role: ", ".join(header[at].strip() for at in found) for role, found in places.items()}
        places, ignored_places = known[header]
        fields = {role: _cell(cells, found) for role, found in places.items()}
        rows.append(Row(where, fields, {name: cells[place] for name, place in ignored_places.items()}, sheet))
    if rows:
        roles.check([*dict.fromkeys(name for header in known for name in header)], str(path))
    ignored = dict.fromkeys(name for _, ignored_places in known.values() for name in ignored_places)
    return Table(path, roles, rows, used, list(ignored), is_csv)


def under_header(path: Path, roles: Roles, rows: Iterator[tuple[int, list[str]]]) -> Iterator[Record]:
    """Turn numbered rows, of which the first is the header, into records.

    A repeated header starts a new sheet.
    """
    line, cells = next(rows)
    header, sheet = _header(cells, roles, f"{path}, line {line}"), 0
    names = {*map(plain, header)} - {""}
    for line, cells in rows:
        where = f"{path}, line {line}"
        if plain(cells[0]) in (*names, "") and {*map(plain, cells)} - {""} == names:
            header, sheet = _header(cells, roles, where), sheet + 1
        elif "".join(cells[len(header) :]).strip():
            raise InputError(
                f"{where} has more cells than expected: more than {len(header)} columns. "
                "Quote text that holds the separator, or name every column in a header."
            )
        else:
            yield Record(where, header, [*cells, *[""] * (len(header) - len(cells))], sheet)


def _header(cells: list[str], roles: Roles, where: str) -> tuple[str, ...]:
    header = tuple(cells[: max(place for place, name in enumerate(cells, 1) if name.strip())])
    roles.check(header, where)
    names = [name.strip().casefold() for name in header]
    for place, *_ in roles.places(header).values():
        if names.count(names[place]) > 1:
            raise InputError(f"{where}: two columns are named {header[place]!r}. Rename one.")
    return header


def _cell(cells: Sequence[Any], places: list[int]) -> Any:
    """Return one column's cell, or the list of several columns' cells without trailing empty ones."""
    if len(places) == 1:
        return cells[places[0]]
    values = [cells[place] for place in places]
    while values and not str(values[-1] or "").strip():
        values.pop()
    return values


def _json_records(text: str, path: Path) -> Iterator[Record]:
    for place, record in json_records(text, path):
        where = f"{path}, {place}"
        if not isinstance(record, dict):
            raise InputError(f'{where}: expected an object such as {{"photos": [...], "sentences": [...]}}.')
        yield Record(where, tuple(record), list(record.values()))


def _find_header(text: str, path: Path, roles: Roles) -> tuple[int, str]:
    """Return the number of lines above the header, and the file's separator."""
    # A title line may contain one column's name, so the line that names the most roles is the header.
    headers = [
        (len(set(roles.needed) - places.keys()), -len(places), number, separator not in line, separator)
        for number, line in enumerate(text.split("\n", _LINES_ABOVE_HEADER)[:_LINES_ABOVE_HEADER])
        for separator in _SEPARATORS
        if (places := roles.places(line.split(separator)))
    ]
    if headers:
        _, _, number, _, separator = min(headers, key=lambda header: header[:4])
        return number, separator
    first = text.lstrip().partition("\n")[0][:200]
    raise InputError(
        f"{path} has no header that we know: it starts with {first!r}. "
        f"It needs a column for the {' and for the '.join(roles.needed)}. {roles.advice(roles.needed)}"
    )
