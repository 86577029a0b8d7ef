"""Scores of relations between objects, against annotations."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

Box = Sequence[float]
"""Left, top, right and bottom."""
_MIN_IOU = 0.5


class Thing(NamedTuple):
    label: str
    box: Box


class Triple(NamedTuple):
    subject: Thing
    predicate: str
    object: Thing


def prior_accuracy(train: Iterable[tuple[str, str, str]], scored: Sequence[tuple[str, str, str]]) -> float:
    """The accuracy of the frequency baseline: each pair of labels gets its commonest training predicate.

    A pair that training never saw gets the commonest predicate of all. Ties go to the predicate that is
    commoner overall.
    """
    overall: Counter[str] = Counter()
    by_labels: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for subject, predicate, other in train:
        overall[predicate] += 1
        by_labels[subject, other][predicate] += 1

    def commonest(counts: Counter[str]) -> str:
        return max(counts, key=lambda predicate: (counts[predicate], overall[predicate], predicate))

    guesses, fallback = {pair: commonest(counts) for pair, counts in by_labels.items()}, commonest(overall)
    hits = sum(guesses.get((subject, other), fallback) == predicate for subject, predicate, other in scored)
    return hits / len(scored)


class Curve(NamedTuple):
    """Precision and recall of `score >= threshold`, at each distinct score from the highest down."""

    thresholds: np.ndarray
    precision: np.ndarray
    recall: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, truth: np.ndarray) -> "Curve":
        """`truth` is boolean, and true at least once."""
        order = np.argsort(-scores)
        ends = np.flatnonzero(np.append(np.diff(scores[order]) != 0, True))
        hits = truth[order].cumsum()[ends]
        return cls(scores[order][ends], hits / (ends + 1), hits / hits[-1])

    def average_precision(self) -> float:
        return float(np.diff(self.recall, prepend=0) @ self.precision)

    def best_threshold(self, beta: float) -> float:
        """Return the threshold with the best F-beta: halfway between its score and the next lower one."""
        measure = self.precision * self.recall / np.maximum(beta**2 * self.precision + self.recall, 1e-12)
        best = int(measure.argmax())
        return float(np.append(self.thresholds, 0)[best : best + 2].mean())


def recalled(annotated: Sequence[Triple], predicted: Iterable[Triple]) -> int:
    """Count a photo's annotated triples that are predicted, with both boxes at IoU ≥ 0.5.

    Predictions come in order of falling confidence, and each matches at most one triple: the one that it
    overlaps best (Lu et al., 2016).
    """
    unmatched = list(annotated)
    for guess in predicted:
        overlaps = [
            min(_iou(guess.subject, truth.subject), _iou(guess.object, truth.object))
            * (guess.predicate == truth.predicate)
            for truth in unmatched
        ]
        if overlaps and max(overlaps) >= _MIN_IOU:
            del unmatched[overlaps.index(max(overlaps))]
    return len(annotated) - len(unmatched)


def detected(annotated: Iterable[Triple], things: Sequence[Thing]) -> int:
    """Count the annotated triples that have both objects among `things`: an upper bound on recall."""
    return sum(
        all(any(_iou(thing, end) >= _MIN_IOU for thing in things) for end in (truth.subject, truth.object))
        for truth in annotated
    )


def _iou(first: Thing, second: Thing) -> float:
    """The boxes' intersection over union, or 0 if the labels differ."""
    a, b = first.box, second.box
    shared = max(0, min(a[2], b[2]) - max(a[0], b[0])) * max(0, min(a[3], b[3]) - max(a[1], b[1]))
    if first.label != second.label or not shared:
        return 0
    return shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)
