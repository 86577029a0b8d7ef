"""Records in plain text: cells between separators, or one text on each line."""

import re
from collections import Counter
from pathlib import Path

from storymine.readers.tables.columns import Roles
from storymine.readers.tables.csv_rows import csv_rows
from storymine.readers.tables.headers import LINES_ABOVE_HEADER, Rows, best_header, headed, no_header
from storymine.readers.tables.records import Record, RecordFile

_SEPARATORS = ",;\t|"
# In prose, a comma has a space after it. In a row, it may have none, or end a quote or a file's name.
_ROW = re.compile(r'[^\t]*\t|[^\s|]+\||\s*(\d+ *|"[^"]*"|[^,;]*\.\w{3,4})[,;]|[^,;]*[,;](\S|$)')
# "Today, we ran" and "my trip, we ran" are rows only if nearly every line is like them.
_LOOSE_ROW = re.compile(r"\s*([^\s,;]+ +){0,2}[^\s,;]+[,;]")
# A quoted cell may hold tabs or line breaks. With both, it is two rows that each have a stray quote.
_TAB_CELL = re.compile(r'(?:("(?:[^"\t]|"")*+"|"(?:[^"\n]|"")*+")|([^\t\n]*))(\t|\n|\Z)')


def delimited_records(path: Path, roles: Roles, text: str) -> RecordFile:
    if not roles.are_scored:
        skipped, separator = _find_header(text, path, roles)
        return headed(path, roles, csv_rows(text, path, separator, skipped))
    lines = text.rstrip().split("\n")
    if roles.chosen or path.suffix.lower() in (".csv", ".tsv") or _are_rows(lines, roles):
        return headed(path, roles, _scored_rows(path, text))
    numbered = ((f"line {number}", line) for number, line in enumerate(lines, 1))
    records = (Record(f"{path}, {place}", ("id", "story"), [place, line]) for place, line in numbered)
    return RecordFile(path, roles, records, has_columns=False, by_line=True)


def _find_header(text: str, path: Path, roles: Roles) -> tuple[int, str]:
    """Return the number of lines above the header, and the file's separator."""
    lines = text.split("\n", LINES_ABOVE_HEADER)[:LINES_ABOVE_HEADER]
    readings = {
        (number, separator): line.split(separator)
        for number, line in enumerate(lines)
        for separator in sorted(_SEPARATORS, key=lambda each: each not in line)
    }
    if (found := best_header(readings, roles)) is None:
        raise no_header(path, roles, text.lstrip().partition("\n")[0])
    return found


def _are_rows(lines: list[str], roles: Roles) -> bool:
    """Whether lines of predictions or references hold ids, as opposed to texts alone."""
    filled = [line for line in lines if line.strip()]
    has_header = any(len(roles.places(re.split(f"[{_SEPARATORS}]", line))) > 1 for line in filled[:5])
    if has_header or 2 * sum(_ROW.match(line) is not None for line in filled) > len(filled):
        return True
    untitled = filled[1:] if len(filled) > 2 else filled
    # A file has one separator, and prose has commas in some lines and semicolons in others.
    alike = (line for line in untitled if _LOOSE_ROW.match(line) or _ROW.match(line))
    separators = Counter(re.findall(f"[{_SEPARATORS}]", line)[0] for line in alike)
    return max(separators.values(), default=0) >= 0.9 * len(untitled)


def _scored_rows(path: Path, text: str) -> Rows:
    """Split predictions or references, which may have no header to show their separator."""
    lines = [line for line in text.split("\n") if line.strip()]
    is_tsv = path.suffix.lower() == ".tsv" and "\t" in lines[0]
    # A story between commas may hold a tab too.
    if is_tsv or 2 * sum("\t" in line for line in lines) >= len(lines):
        return _tab_rows(text)
    # An id holds no separator, so a line's first one is the file's. A title may differ, so lines vote.
    firsts = [match[0] for line in lines if (match := re.search("[,;|]", line))]
    return csv_rows(text, path, max(firsts[:50] or ",", key=firsts[:50].count))


def _tab_rows(text: str) -> Rows:
    """The csv module cannot be used: a story may start with a quotation mark that nothing has escaped."""
    start, line, row = 1, 1, []
    for quoted, bare, end in _TAB_CELL.findall(text):
        row.append(quoted[1:-1].replace('""', '"') if quoted else bare)
        line += (quoted + end).count("\n")
        if end != "\t":
            if "".join(row).strip():
                yield start, row
            start, row = line, []
