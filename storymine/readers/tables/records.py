"""Records, whatever file they come from, and the one place where their columns are given roles."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from storymine.readers.tables.columns import Places, Roles


class Record(NamedTuple):
    """A row or an object of a file, before its columns are given roles."""

    where: str
    header: tuple[str, ...]
    cells: Sequence[Any]
    sheet: int = 0
    """How many times the header was repeated above this row, as happens when sheets are pasted together."""


@dataclass(frozen=True)
class RecordFile:
    """What the reader of each format returns. Its records can be iterated once."""

    path: Path
    roles: Roles
    """The roles that were asked for, with any column that the format itself settles."""
    records: Iterable[Record]
    is_sheet: bool = False
    """Whether the format is one that people edit by hand."""
    has_columns: bool = True
    """False if the file holds only texts, by id or by line, and the reader has named the columns."""
    by_line: bool = False
    """Whether the file holds only texts, so that the ids are line numbers."""
    section: str = ""
    """The key under which a JSON object lists the records, such as `annotations`."""
    images: Iterable[Record] = ()
    """The photos that COCO's and VIST's files list beside their annotations."""

    @property
    def is_annotation_file(self) -> bool:
        """Whether it is laid out as COCO's, VIST's or Karpathy's."""
        return self.section in ("annotations", "images")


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
    is_sheet: bool = False

    @property
    def columns(self) -> dict[str, Any]:
        return {"used": self.used, "ignored": self.ignored} if self.used else {}


def table_of(file: RecordFile) -> Table:
    """Give the records' cells their roles.

    Records may differ in their headers, as JSON objects do, but together they must have the needed roles.
    """
    path, roles = file.path, file.roles
    known: dict[tuple[str, ...], tuple[Places, dict[str, int]]] = {}
    rows = []
    used: dict[str, str] = {}
    for where, header, cells, sheet in file.records:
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
    return Table(path, roles, rows, used, list(ignored), file.is_sheet)


def _cell(cells: Sequence[Any], places: list[int]) -> Any:
    """Return one column's cell, or the list of several columns' cells without trailing empty ones."""
    if len(places) == 1:
        return _plain(cells[places[0]])
    values = [cells[place] for place in places]
    while values and not str(values[-1] or "").strip():
        values.pop()
    return values


def _plain(cell: Any) -> Any:
    """Take the text out of Karpathy's sentences, which hold it as `raw` beside their tokens."""
    if isinstance(cell, list):
        return [item.get("raw", item) if isinstance(item, dict) else item for item in cell]
    return cell.get("raw", cell) if isinstance(cell, dict) else cell
