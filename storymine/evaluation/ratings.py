"""Win rates and agreement from raters' choices between two systems (VSCMR, section 4.6)."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from storymine.readers.ratings import Answers, Choice, Criterion, Key

RESAMPLES = 10_000
_WIN, _LOSS, _TIE = range(3)


@dataclass(frozen=True)
class Rater:
    name: str
    choices: dict[tuple[int, Criterion], Choice]
    """Keyed by the sequence's number on the page and the criterion."""
    files: int
    changed: int
    """The number of questions that the rater's files answer differently."""


@dataclass(frozen=True)
class Rate:
    value: float
    interval: tuple[float, float] | None
    """The 95% bootstrap interval, or None if only one sequence was rated."""


@dataclass(frozen=True)
class Verdict:
    """One criterion's result, from the side of the key's first system."""

    win: Rate
    loss: Rate
    tie: Rate
    p_value: float
    alpha: float | None
    sequences: int
    overlap: int
    """The number of sequences that two or more raters answered."""
    ratings: int


def merge_raters(files: Iterable[Answers]) -> list[Rater]:
    """Merge files by rater name, ignoring case and spacing. Of two answers to a question, the later wins."""
    by_name: dict[str, list[Answers]] = {}
    for file in sorted(files, key=lambda file: file.saved):
        name = " ".join(unicodedata.normalize("NFC", file.rater).casefold().split())
        by_name.setdefault(name, []).append(file)
    return [_merge(by_name[name]) for name in sorted(by_name)]


def _merge(files: Sequence[Answers]) -> Rater:
    given = [
        ((number, criterion), choice)
        for file in files
        for number, choices in file.choices.items()
        for criterion, choice in choices.items()
    ]
    latest = dict(given)
    changed = {question for question, choice in given if choice != latest[question]}
    return Rater(files[-1].rater, latest, len(files), len(changed))


def count_votes(key: Key, raters: Iterable[Rater], criterion: Criterion) -> np.ndarray:
    """[sequences, 3]: the wins, losses and ties of the key's first system."""
    votes = np.zeros((len(key.placements), 3), dtype=np.int64)
    for rater in raters:
        for row, placement in enumerate(key.placements):
            if choice := rater.choices.get((row + 1, criterion)):
                won = (choice == "first") == (placement.first == 0)
                votes[row, _TIE if choice == "tie" else _WIN if won else _LOSS] += 1
    return votes


def judge(votes: np.ndarray) -> Verdict | None:
    """Compute the rates, p-value and agreement from `count_votes`. Return None if nothing was answered."""
    votes = votes[votes.any(axis=1)]
    if not len(votes):
        return None
    win, loss, tie = _rates(votes)
    p_value = sign_flip_test(votes[:, _WIN] - votes[:, _LOSS])
    overlap = int((votes.sum(axis=1) > 1).sum())
    return Verdict(win, loss, tie, p_value, krippendorff_alpha(votes), len(votes), overlap, int(votes.sum()))


def _rates(votes: np.ndarray) -> list[Rate]:
    """Return the win, loss and tie rates. Whole sequences are resampled, as their ratings are correlated."""
    shares = (votes.sum(axis=0) / votes.sum()).tolist()
    if len(votes) == 1:
        return [Rate(share, None) for share in shares]
    # Sequences with equal votes are interchangeable, so the cost does not grow with their number.
    patterns, counts = np.unique(votes, axis=0, return_counts=True)
    totals = np.random.default_rng(0).multinomial(len(votes), counts / len(votes), RESAMPLES) @ patterns
    lows, highs = np.quantile(totals / totals.sum(axis=1, keepdims=True), [0.025, 0.975], axis=0).tolist()
    return [Rate(share, (low, high)) for share, low, high in zip(shares, lows, highs, strict=True)]


def sign_flip_test(margins: np.ndarray) -> float:
    """The exact two-sided p-value of the sum of integer `margins`, if each sign were equally likely."""
    probabilities = np.ones(1)
    for size in np.abs(margins):
        probabilities = (np.pad(probabilities, (0, size)) + np.pad(probabilities, (size, 0))) / 2
    sums = 2 * np.arange(len(probabilities)) - np.abs(margins).sum()
    return min(1.0, float(probabilities[np.abs(sums) >= abs(margins.sum())].sum()))


def krippendorff_alpha(counts: np.ndarray) -> float | None:
    """Nominal α = 1 − observed ÷ expected disagreement, from [units, values] counts of ratings.

    None where no unit has two ratings, or all such ratings are the same.
    """
    counts = counts[counts.sum(axis=1) > 1]
    sizes, total = counts.sum(axis=1), counts.sum()
    unlike_pairs = total**2 - (counts.sum(axis=0) ** 2).sum()
    if not unlike_pairs:
        return None
    observed = ((sizes**2 - (counts**2).sum(axis=1)) / (sizes - 1)).sum()
    return float(1 - (total - 1) * observed / unlike_pairs)
