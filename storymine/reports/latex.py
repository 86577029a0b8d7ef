"""A report's tables and plots as LaTeX floats, to `\\input` into a paper."""

from collections.abc import Iterable

from storymine.reports.document import Cell, Document, Plot, Table

_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "#$%&_{}"},
        # Braces keep a row that starts with one of these from being read as an argument of \\.
        **{character: f"{{{character}}}" for character in "[]*"},
        **{character: f"${character}$" for character in "<>|"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "±": r"$\pm$",
        "×": r"$\times$",
        "−": "$-$",
        "≥": r"$\geq$",
        "α": r"$\alpha$",
        "–": "--",
    }
)


def latex(document: Document) -> str:
    comments = [f"{document.title}. Needs the packages booktabs and graphicx.", *document.notes]
    blocks = ["\n".join(f"% {' '.join(line.split())}" for line in comments)]
    blocks += [_figure(part) if isinstance(part, Plot) else _table(part) for part in document.parts]
    return "\n\n".join(blocks) + "\n"


def _table(table: Table) -> str:
    lines = [
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
        r"\toprule",
        _row(table.header),
        r"\midrule",
        *map(_row, table.rows),
        r"\bottomrule",
        r"\end{tabular}}",
    ]
    return _float("table*", lines, " ".join([f"{table.title}.", *table.notes]))


def _figure(plot: Plot) -> str:
    return _float("figure*", [rf"\includegraphics[width=\linewidth]{{{plot.name}.png}}"], plot.title)


def _float(kind: str, lines: list[str], caption: str) -> str:
    body = [r"\centering", *lines, rf"\caption{{{_plain(caption)}}}"]
    return "\n".join([rf"\begin{{{kind}}}", *body, rf"\end{{{kind}}}"])


def _row(cells: Iterable[str | Cell]) -> str:
    return " & ".join(map(_cell, cells)) + r" \\"


def _cell(value: str | Cell) -> str:
    cell = Cell.shown(value)
    first = rf"\textbf{{{_plain(cell.text)}}}" if cell.strong else _plain(cell.text)
    if not cell.details:
        return first
    lines = r" \\ ".join([first, *(rf"{{\scriptsize {_plain(detail)}}}" for detail in cell.details)])
    return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{lines}\end{{tabular}}"


def _plain(text: str) -> str:
    return " ".join(text.split()).translate(_ESCAPES)
