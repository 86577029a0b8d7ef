"""Printing a command's results on stdout."""

import json
import math
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from storymine.reports.document import Cell, Document, Table


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    """Print a table. Cells are plain text, so that rich does not read `[male]` as markup."""
    from rich import box
    from rich.console import Console
    from rich.table import Column
    from rich.table import Table as Grid

    columns = (Column(name, overflow="fold") for name in header)
    table = Grid(*columns, title=title, title_justify="left", box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*(f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row))
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 1000  # output to a pipe must not be wrapped
    console.print(table)


def print_document(document: Document) -> None:
    """Print a report's notes and tables. Its plots are left out."""
    for note in document.notes:
        print(note)
    for table in (part for part in document.parts if isinstance(part, Table)):
        rows = [["\n".join([c.text, *c.details]) for c in map(Cell.shown, row)] for row in table.rows]
        print(f"\n{table.title}")
        for columns in _column_groups(list(zip(table.header, *rows, strict=True))):
            header, *body = zip(*columns, strict=True)
            print_table(header, body)
        for note in table.notes:
            print(note)


def _column_groups(columns: Sequence[Sequence[str]]) -> list[list[Sequence[str]]]:
    """Split the columns into groups that fit the terminal. Every group repeats the first column."""
    terminal_width = shutil.get_terminal_size().columns if sys.stdout.isatty() else math.inf
    groups = [list(columns[:2])]
    for column in columns[2:]:
        widths = (max(map(len, "\n".join(each).split("\n"))) + 3 for each in (*groups[-1], column))
        if sum(widths) >= terminal_width:
            groups.append([columns[0]])
        groups[-1].append(column)
    return groups


def print_report(document: Document, published: Mapping[str, Any], as_json: bool) -> None:
    """Print a report for people or, with `as_json`, the figures that `publish` returned for it."""
    if as_json:
        print_json(published)
    else:
        print_document(document)
        print(f"\nReport: {Path(published['report'], 'report.html')}, with Markdown, LaTeX and CSV beside it")
