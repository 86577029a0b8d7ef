"""Records in an Excel workbook. Its cells are read as the text that a CSV file would hold."""

import warnings
import zipfile
from pathlib import Path
from typing import Any

from storymine.errors import InputError
from storymine.readers.documents import check_text_size, reading
from storymine.readers.tables.columns import Roles
from storymine.readers.tables.headers import LINES_ABOVE_HEADER, best_header, headed, no_header
from storymine.readers.tables.records import RecordFile

# Excel keeps 15 digits of a number, and writes zeros for the rest.
_FIRST_ROUNDED = 10**15

_Sheet = list[tuple[int, list[str]]]


def workbook_records(path: Path, roles: Roles) -> RecordFile:
    """Read the one visible sheet that has the needed columns. Others may hold notes or charts."""
    sheets = _sheets(path)
    needed = set(roles.needed)
    fitting = [
        name
        for name, rows in sheets.items()
        if any(roles.places(cells).keys() >= needed for _, cells in rows[:LINES_ABOVE_HEADER])
    ]
    if len(names := fitting or list(sheets)) > 1 and (fitting or roles.are_scored):
        raise InputError(
            f"{path} has records on several sheets ({', '.join(names)}). Put them on one, or hide the others."
        )
    if not names:
        return RecordFile(path, roles, [])
    rows = sheets[names[0]]
    if not roles.are_scored:
        top = {at: cells for at, (_, cells) in enumerate(rows[:LINES_ABOVE_HEADER])}
        if (start := best_header(top, roles)) is None:
            raise no_header(path, roles, ", ".join(rows[0][1]))
        rows = rows[start:]
    return headed(path, roles, iter(rows), "row")


def _sheets(path: Path) -> dict[str, _Sheet]:
    """Return the non-empty rows of each visible sheet that has any, with their numbers."""
    import openpyxl  # few commands need it, and it is slow to import

    sheets = {}
    # openpyxl warns of styles and extensions that it would lose on saving, which is never done here.
    with reading(path), path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            check_text_size(path, sum(member.file_size for member in zipfile.ZipFile(file).infolist()))
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # some programs record a size that leaves rows out
                    rows = enumerate((list(map(_text, row)) for row in sheet.values), 1)
                    sheets[sheet.title] = [(number, row) for number, row in rows if "".join(row).strip()]
        except InputError:
            raise
        except Exception as error:  # openpyxl has no exception of its own for a damaged file
            raise InputError(
                f"{path} cannot be read as a workbook ({error}). Save it again as .xlsx, without a password."
            ) from None
    return {name: rows for name, rows in sheets.items() if rows}


def _text(cell: Any) -> str:
    if isinstance(cell, int | float) and abs(cell) >= _FIRST_ROUNDED:
        return f"{cell:.5E}"
    # A carriage return is stored as this escape, which openpyxl leaves in the text.
    return "" if cell is None else str(cell).replace("_x000D_", "")
