"""The table of head nouns that stories share with their photos' captions."""

from storymine.evaluation.metrics.relevance import Relevance
from storymine.reports.document import Cell, Table


def relevance_table(measured: Relevance) -> Table:
    rows: list[list[str | Cell]] = [
        [name, Cell.of(figures["matches_per_story"], ".2f"), Cell.of(figures["matches"], ",.0f")]
        for name, figures in measured.figures.items()
    ]
    notes = [
        f"Only photo sequences with a caption for every photo are measured: {measured.sequences:,}.",
        f"A head noun counts once per story if it matches one in those captions, by {measured.method}.",
        "Head nouns come from spaCy's dependency parse, not a constituency parser.",
    ]
    return Table("relevance", "Relevance", ["System", "Matches per story", "Matches"], rows, notes)
