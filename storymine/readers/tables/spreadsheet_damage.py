"""What a spreadsheet leaves in place of a cell's value: an error value, or a rounded id."""

import re
from typing import Any

from storymine.errors import InputError

# In every language, most error values are capitals between `#` and `!` or `?`. Only "not available" has
# no closing mark: it has a slash, or is one of a few words. LibreOffice adds `Err:502` and the like.
_ERROR = re.compile(
    r"#[¡¿]?[^\W\d][\w/. ]{0,24}[!?]|#\w/\w|#(NV|YOK|HIÁNYZIK|NEDOSTUPNÝ|NENÍ_K_DISPOZICI|GETTING_DATA)|#{3,}"
)
_NUMBERED_ERROR = re.compile(r"(Err|Fehler|Errore?|Erro|Fout) ?: ?5\d\d")
# R, pandas, Python and SQL write these for an empty cell. As an id, one may be meant: NA is North America.
_NO_TEXT = {"N/A", "n/a", "NA", "<NA>", "NaN", "nan", "NULL", "null", "None", "\\N"}
_SCIENTIFIC = re.compile(r"\d([.,]\d+E\+?|E\+)\d{2,3}", re.IGNORECASE)
_LARGEST_EXACT_FLOAT = 2**53


def error_value(cell: Any, where: str, role: str) -> str | None:
    """If the cell, or an item of its list, is an error value such as `#N/A`, say so and how to correct it."""
    for item in cell if isinstance(cell, list) else [cell]:
        text = item.strip() if isinstance(item, str) else ""
        if (_ERROR.fullmatch(text) and text == text.upper()) or _NUMBERED_ERROR.fullmatch(text):
            return f"{where} has the spreadsheet error {text} as its {role}. Mend that cell's formula"
        if text in _NO_TEXT and role in ("sentence", "caption"):
            return f"{where} has {text}, the mark of a missing value, as its {role}. Fill in that cell"
    return None


def check_unrounded(cell: Any, where: str, role: str) -> None:
    """Refuse an id in scientific notation. Its last digits are lost, so different ids look the same."""
    for item in cell if isinstance(cell, list) else [cell]:
        if (isinstance(item, str) and _SCIENTIFIC.fullmatch(item.strip())) or (
            isinstance(item, float) and abs(item) > _LARGEST_EXACT_FLOAT
        ):
            raise InputError(
                f"{where}: the {role} {item} is in scientific notation. A spreadsheet has rounded it, so "
                "different ids may now look the same. Import the original ids again, "
                "into a column formatted as text."
            )


def check_intact(cell: Any, where: str, role: str) -> None:
    """Refuse an id that is rounded or is an error value.

    Other rows depend on it, so it cannot be a reject.
    """
    check_unrounded(cell, where, role)
    if message := error_value(cell, where, role):
        raise InputError(f"{message}.")
