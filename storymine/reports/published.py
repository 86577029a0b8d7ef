"""Adding a paper's published figures to a table of ours."""

from dataclasses import replace

from storymine.conf.study import Published
from storymine.reports.document import Cell, Table

_UNITS = {"%": 0.01, "M": 1e6}


def beside(table: Table, published: Published) -> Table:
    """Add each published row to our row of the same name. Published rows that match none are appended.

    A row's name is its first cell, or its first two cells joined by a comma.
    """
    unmatched = dict(published.rows)
    rows = []
    for row in table.rows:
        first, second = (Cell.shown(cell).text for cell in row[:2])
        printed = unmatched.pop(first, None) or unmatched.pop(f"{first}, {second}", None)
        rows.append(_merged(printed, list(row), table, published) if printed else row)
    for name, printed in unmatched.items():
        blank: list[str | Cell] = [f"{name} (published)", *[""] * (len(table.header) - 1)]
        rows.append(_merged(printed, blank, table, published))
    note = f"The paper's figures are from {published.source}. They compare with ours only on the same data."
    return replace(table, rows=rows, notes=[*table.notes, note])


def _merged(
    printed: tuple[str, ...], row: list[str | Cell], table: Table, published: Published
) -> list[str | Cell]:
    figures = dict(zip(published.columns, printed, strict=True))
    for place, column in enumerate(table.header):
        if (text := figures.get(column, "-")) != "-":
            cell, number = Cell.shown(row[place]), float(text.rstrip("%M")) * _UNITS.get(text[-1], 1)
            numbers, line = {**cell.numbers, "paper": round(number, 9)}, f"paper {text}"
            below = replace(cell, numbers=numbers, details=[*cell.details, line])
            row[place] = below if cell.text else Cell(line, numbers)
    return row
