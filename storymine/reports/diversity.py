"""Tables of diversity, and the rank–frequency plots behind their Zipf coefficients."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure

from storymine.evaluation.human_row import HUMANS
from storymine.evaluation.metrics.diversity import Diversity
from storymine.reports.document import Cell, Plot, Table

_WORD_CLASSES = "Noun", "Verb", "Adjective", "Adverb", "Pronoun", "All"
_WORDS = {f"zipf_words_{label.lower()}": label for label in _WORD_CLASSES}
_PHRASES = {f"zipf_phrases_{label.lower()}": label for label in ("NP", "VP", "PP", "AdjP", "AdvP", "All")}
_REPETITION = {
    **{f"distinct_{n}": f"Distinct-{n}" for n in range(1, 5)},
    "repetition_within": "Repeated within",
    "repetition_between": "Repeated between",
    "copied": "Copied",
}

_FIT = (
    "Fitted by maximum likelihood over the observed ranks, on as many stories for each row. "
    "Lower is more diverse. A dash means fewer than two distinct words or phrases."
)
_WORD_NOTES = (_FIT, "Word classes come from spaCy's tagger. All counts every token, punctuation included.")
_PHRASE_NOTES = (_FIT, "Phrases come from spaCy's dependency parse, not a constituency parser.")
_REPETITION_NOTES = (
    "Distinct-n is the number of different n-grams over the number of all. Higher is more diverse.",
    "Repeated is the share of trigrams that came earlier in the same sentence (within), "
    "or in an earlier sentence of the story (between).",
    "Copied is the share of sentences that the training text has word for word.",
    "Punctuation does not count. A dash means nothing to count, or no training text.",
)


def diversity_parts(measured: Mapping[str, Diversity]) -> list[Table | Plot]:
    return [
        _table("zipf_words", "Zipf coefficients of words", _WORDS, _WORD_NOTES, measured),
        _table("zipf_phrases", "Zipf coefficients of phrases", _PHRASES, _PHRASE_NOTES, measured),
        _table("repetition", "Distinct n-grams and repetition", _REPETITION, _REPETITION_NOTES, measured),
        Plot("rank_frequency_words", "Words by rank (first seed)", _figure(_WORDS, measured)),
        Plot("rank_frequency_phrases", "Phrases by rank (first seed)", _figure(_PHRASES, measured)),
    ]


def _table(
    name: str, title: str, columns: Mapping[str, str], notes: Sequence[str], measured: Mapping[str, Diversity]
) -> Table:
    rows: list[list[str | Cell]] = [
        [system, *(Cell.of(diversity.figures[key]) for key in columns)]
        for system, diversity in measured.items()
    ]
    return Table(name, title, ["System", *columns.values()], rows, notes)


def _figure(panels: Mapping[str, str], measured: Mapping[str, Diversity]) -> Figure:
    figure = Figure(figsize=(11, 6), layout="constrained")
    for axes, (key, label) in zip(figure.subplots(2, 3).flat, panels.items(), strict=True):
        curves = [diversity.frequencies[key] for diversity in measured.values()]
        # Log axes cannot find their own limits in an empty panel.
        axes.set_xlim(0.9, 1.2 * max(10, *map(len, curves)))
        axes.set_ylim(0.8, 1.5 * max([10, *(counts[0] for counts in curves if counts)]))
        for place, (name, counts) in enumerate(zip(measured, curves, strict=True)):
            axes.loglog(range(1, len(counts) + 1), counts, **_line_style(name, place))
        axes.set_title(label)
    figure.supxlabel("Rank")
    figure.supylabel("Frequency")
    # The names are set afterwards, as Matplotlib drops a label that starts with _ and reads $…$ as math.
    legend = figure.legend(figure.axes[0].lines, [""] * len(measured), loc="outside right upper")
    for text, name in zip(legend.get_texts(), measured, strict=True):
        text.set(text=textwrap.fill(name, 24), parse_math=False)
    return figure


def _line_style(name: str, place: int) -> dict[str, Any]:
    if name == HUMANS:
        return {"color": "black", "linewidth": 2}
    # Matplotlib has ten colours, so further systems get another line style.
    return {"color": f"C{place}", "linestyle": ("-", "--", ":")[place // 10 % 3], "linewidth": 1.2}
