"""The report of a pairwise rating."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from storymine.evaluation.ratings import RESAMPLES, Rate, Rater, Verdict
from storymine.readers.ratings import CRITERIA, Criterion, Key
from storymine.reports.document import Cell, Document, Table

_FEW_SEQUENCES = 30


def ratings_document(
    key: Key, verdicts: Mapping[Criterion, Verdict], raters: Sequence[Rater], notes: Sequence[str]
) -> Document:
    first, second = key.systems
    rates = Table(
        "win_rates",
        f"{first} against {second}",
        ["Criterion", "Win %", "Loss %", "Tie %", "p", "α", "Sequences", "Ratings"],
        [_verdict_row(criterion, verdict) for criterion, verdict in verdicts.items()],
        [f"A win is a rating that prefers {first}.", *_method_notes(verdicts, len(raters))],
    )
    questions = len(key.placements) * len(CRITERIA)
    by_rater = Table(
        "raters",
        "Raters",
        ["Rater", "Answered", "Unanswered", "Story 1 %", "Story 2 %", "Tie %"],
        [_rater_row(rater, questions) for rater in raters],
        ["Each system is story 1 half of the time, so a rater who favours one side may not be reading."],
    )
    return Document("Pairwise human evaluation", notes, [rates, by_rater])


def _verdict_row(criterion: Criterion, verdict: Verdict) -> list[str | Cell]:
    p_value = verdict.p_value
    return [
        criterion.capitalize(),
        *map(_rate_cell, (verdict.win, verdict.loss, verdict.tie)),
        Cell("<0.001" if p_value < 0.001 else f"{p_value:.3f}", {"": p_value}, strong=p_value < 0.05),
        Cell.of(verdict.alpha, ".2f"),
        Cell.of(verdict.sequences, ","),
        Cell.of(verdict.ratings, ","),
    ]


def _rate_cell(rate: Rate) -> Cell:
    if rate.interval is None:
        return Cell.of(100 * rate.value, ".1f")
    value, low, high = (100 * share for share in (rate.value, *rate.interval))
    return Cell(f"{value:.1f} [{low:.1f}, {high:.1f}]", {"": value, "low": low, "high": high})


def _rater_row(rater: Rater, questions: int) -> list[str | Cell]:
    answered, counts = len(rater.choices), Counter(rater.choices.values())
    shares = (100 * counts[choice] / answered if answered else None for choice in ("first", "second", "tie"))
    totals = Cell.of(answered, ","), Cell.of(questions - answered, ",")
    return [rater.name, *totals, *(Cell.of(share, ".0f") for share in shares)]


def _method_notes(verdicts: Mapping[Criterion, Verdict], raters: int) -> Iterator[str]:
    yield (
        f"Brackets hold 95% intervals from {RESAMPLES:,} resamples of the sequences. "
        "p is from an exact two-sided sign-flip test of each sequence's wins less its losses."
    )
    if (fewest := min(verdict.sequences for verdict in verdicts.values())) < _FEW_SEQUENCES:
        yield f"Intervals from under {_FEW_SEQUENCES} sequences are too narrow, and a criterion has {fewest}."
    if raters == 1:
        yield "Agreement (Krippendorff's α) is undefined with one rater."
        return
    yield "α is Krippendorff's agreement between raters: 1 is perfect, and 0 is chance."
    for criterion, verdict in verdicts.items():
        if verdict.alpha is None:
            cause = "every shared rating is the same" if verdict.overlap else "no sequence has two raters"
            yield f"α is undefined for {criterion}: {cause}."
