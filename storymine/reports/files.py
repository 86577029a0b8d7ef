"""A report as a folder: Markdown, LaTeX, a CSV file for each table, a PNG for each plot, and a page."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path

from storymine.errors import InputError
from storymine.reports.document import Cell, Document, Plot, Table
from storymine.reports.latex import latex
from storymine.reports.markdown import markdown
from storymine.reports.page import page

# Lists the files of the report in a folder, so that the next report there can tell them from the user's.
_LISTING = ".report-files"


def write_report(document: Document, folder: Path) -> None:
    replace_report(report_files(document), folder)


def report_files(document: Document) -> dict[str, bytes]:
    """Render a report. Return the contents of each file by its name."""
    files, pictures = {}, {}
    for part in document.parts:
        if isinstance(part, Plot):
            part.figure.savefig(picture := io.BytesIO(), format="png", dpi=130)
            files[f"{part.name}.png"] = pictures[part.name] = picture.getvalue()
        else:
            files[f"{part.name}.csv"] = _csv(part).encode(errors="replace")
    texts = {"md": markdown(document), "tex": latex(document), "html": page(document, pictures)}
    return files | {f"report.{suffix}": text.encode(errors="replace") for suffix, text in texts.items()}


def replace_report(files: Mapping[str, bytes], folder: Path) -> None:
    """Write a report's files, and remove those of the report that the folder held before."""
    listing = folder / _LISTING
    try:
        folder.mkdir(parents=True, exist_ok=True)
        earlier = listing.read_text(encoding="utf-8").splitlines() if listing.exists() else []
        for path in [path for path in folder.iterdir() if path.name in earlier]:
            path.unlink()
        listing.write_text("\n".join(files), encoding="utf-8")
        for name, contents in files.items():
            (folder / name).write_bytes(contents)
    except OSError as error:
        raise InputError(f"Cannot write the report to {folder}: {error.strerror}.") from None


def _csv(table: Table) -> str:
    """Render a table as CSV, with a column for each unrounded number behind a cell."""
    columns: list[list[object]] = []
    for name, *cells in zip(table.header, *table.rows, strict=True):
        numbers = [cell.numbers if isinstance(cell, Cell) else {} for cell in cells]
        keys = dict.fromkeys(key for each in numbers for key in each)
        columns += [[_escaped(f"{name} {key}".strip()), *(each.get(key) for each in numbers)] for key in keys]
        if not keys:
            columns.append([_escaped(Cell.shown(cell).text) for cell in (name, *cells)])
    csv.writer(text := io.StringIO()).writerows(zip(*columns, strict=True))
    return text.getvalue()


def _escaped(text: str) -> str:
    """Prefix a quote to text that a spreadsheet would run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
