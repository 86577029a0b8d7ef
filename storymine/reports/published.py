"""A paper's figures, put beside ours."""

from dataclasses import replace

from storymine.conf.study import Published
from storymine.reports.document import Cell, Table

_UNITS = {"%": 0.01, "M": 1e6}


def beside(table: Table, published: Published) -> Table:
    """A published row goes with ours of the same name: its first cell, or its first two. The rest follow."""
    left = dict(published.rows)
    rows = []
    for row in table.rows:
        first, second = (Cell.shown(cell).text for cell in row[:2])
        printed = left.pop(first, None) or left.pop(f"{first}, {second}", None)
        rows.append(_with(printed, list(row), table, published) if printed else row)
    for name, printed in left.items():
        rows.append(
            _with(printed, [f"{name} (published)", *[""] * (len(table.header) - 1)], table, published)
        )
    note = f"The paper's figures are from {published.source}. They compare with ours only on the same data."
    return replace(table, rows=rows, notes=[*table.notes, note])


def _with(
    printed: tuple[str, ...], row: list[str | Cell], table: Table, published: Published
) -> list[str | Cell]:
    figures = dict(zip(published.columns, printed, strict=True))
    for place, column in enumerate(table.header):
        if (text := figures.get(column, "-")) != "-":
            cell, number = Cell.shown(row[place]), float(text.rstrip("%M")) * _UNITS.get(text[-1], 1)
            numbers, line = {**cell.numbers, "paper": round(number, 9)}, f"paper {text}"
            row[place] = (
                replace(cell, numbers=numbers, details=[*cell.details, line])
                if cell.text
                else Cell(line, numbers)
            )
    return row
