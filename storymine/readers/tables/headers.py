"""Finding the header in rows of cells, and turning the rows under it into records."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TypeVar

from storymine.errors import InputError
from storymine.readers.tables.columns import Roles, plain
from storymine.readers.tables.records import Record, RecordFile

LINES_ABOVE_HEADER = 50
_ROWS_ABOVE_SCORED_HEADER = 5

Rows = Iterator[tuple[int, list[str]]]
"""The cells of each non-empty row, with its number in the file."""
_Key = TypeVar("_Key")


def best_header(candidates: Mapping[_Key, list[str]], roles: Roles) -> _Key | None:
    """Return the key of the first row that names the most roles, since a title may name one too."""
    ranks = {
        key: (len(set(roles.needed) - places.keys()), -len(places))
        for key, cells in candidates.items()
        if (places := roles.places(cells))
    }
    return min(ranks, key=ranks.__getitem__, default=None)


def no_header(path: Path, roles: Roles, first_line: str) -> InputError:
    return InputError(
        f"{path} has no header that we know: it starts with {first_line[:200]!r}. "
        f"It needs a column for the {' and for the '.join(roles.needed)}. {roles.advice(roles.needed)}"
    )


def headed(path: Path, roles: Roles, rows: Rows, unit: str = "line") -> RecordFile:
    """Turn rows that start with their header into records. `unit` is what a message calls a row.

    Predictions and references may start with a title, or have no header and hold an id and a text.
    """
    if roles.are_scored:
        kept = list(rows)
        known = [_header_roles(cells, roles) for _, cells in kept[:_ROWS_ABOVE_SCORED_HEADER]]
        if any(known):
            kept = kept[known.index(max(known)) :]
            roles = _with_lone_column(kept[0][1], roles)
        elif not roles.chosen or not kept:
            kept.insert(0, (0, ["id", "story"]))
        for number, cells in kept:
            if len(cells) < 2:
                raise InputError(
                    f"{path}, {unit} {number}, has no id with a story. Give every {unit} both, with one kind "
                    "of separator, or put the stories alone in a .txt file, one on each line."
                )
        rows = iter(kept)
    return RecordFile(path, roles, _under_header(path, roles, rows, unit), is_sheet=True)


def _header_roles(cells: list[str], roles: Roles) -> int:
    """Count the roles that a row names, or return 0 if it is data.

    The row `7,story`, for example, is data.
    """
    found = len(roles.places(cells))
    names = [cell.strip() for cell in cells if cell.strip()]
    is_data = found < 2 and any(name[0].isdigit() or len(name.split()) > 3 for name in names)
    return 0 if len(names) < 2 or is_data else found


def _with_lone_column(header: list[str], roles: Roles) -> Roles:
    """If one needed role has no column and one column has no role, pair them, whatever the column's name."""
    places = roles.places(header)
    missing = [role for role in roles.needed if role not in places and role not in roles.chosen]
    others = [name.strip() for at, name in enumerate(header) if name.strip() and [at] not in places.values()]
    return roles.choosing({missing[0]: others[0]}) if len(missing) == len(others) == 1 else roles


def _under_header(path: Path, roles: Roles, rows: Rows, unit: str) -> Iterator[Record]:
    """Turn numbered rows, of which the first is the header, into records.

    A repeated header starts a new sheet.
    """
    line, cells = next(rows)
    header, sheet = _header(cells, roles, f"{path}, {unit} {line}"), 0
    names = {*map(plain, header)} - {""}
    for line, cells in rows:
        where = f"{path}, {unit} {line}"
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
