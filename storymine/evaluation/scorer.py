"""Scores of a set of stories against their references, by every metric in `conf/metrics.py`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any, Self

import numpy as np

from storymine.conf.metrics import METRICS
from storymine.errors import InputError
from storymine.evaluation.metrics.texts import Floats, ScoredTexts


@dataclass(frozen=True)
class Statistics:
    """What each item adds to the scores, so that any resample is scored without reading a word again."""

    rows: dict[str, Floats]
    """By the name of the metric's module."""
    metrics: list[str]

    def scores(self, counts: Floats) -> dict[str, Floats]:
        """Each metric for corpora that hold each item `counts` [corpora, items] times."""
        scores: dict[str, Floats] = {}
        for name, rows in self.rows.items():
            scores |= _module(name).scores(counts @ rows, counts.sum(axis=1))
        return {metric: scores[metric] for metric in self.metrics}


class Scorer:
    """A context that scores corpora. METEOR's JVM starts when first needed and ends with the context."""

    def __init__(self) -> None:
        self._started: dict[type, Any] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self._started:
            self._started.popitem()[1].close()

    def score(
        self,
        predictions: Mapping[str, str],
        references: Mapping[str, Sequence[str]],
        metrics: Collection[str] = METRICS,
    ) -> dict[str, float]:
        """Corpus scores, as fractions. Both mappings have the same ids. Text is only split on white space."""
        statistics = self.statistics(predictions, references, metrics)
        scores = statistics.scores(np.ones((1, len(predictions))))
        return {metric: float(values[0]) for metric, values in scores.items()}

    def statistics(
        self,
        predictions: Mapping[str, str],
        references: Mapping[str, Sequence[str]],
        metrics: Collection[str] = METRICS,
    ) -> Statistics:
        _check(predictions, references, metrics)
        ids, chosen = list(predictions), [metric for metric in METRICS if metric in metrics]
        texts = ScoredTexts(ids, list(predictions.values()), [references[key] for key in ids], self._shared)
        modules = dict.fromkeys(METRICS[metric].module for metric in chosen)
        try:
            return Statistics({name: _module(name).statistics(texts) for name in modules}, chosen)
        except BaseException:
            self.close()  # METEOR would give an answer that was left unread to the next question
            raise

    def _shared(self, kind: type) -> Any:
        if kind not in self._started:
            self._started[kind] = kind()
        return self._started[kind]


def _module(name: str) -> ModuleType:
    return import_module(f"storymine.evaluation.metrics.{name}")


def _check(
    predictions: Mapping[str, str], references: Mapping[str, Sequence[str]], metrics: Collection[str]
) -> None:
    if unknown := sorted(set(metrics) - set(METRICS)):
        raise InputError(f"There is no metric {unknown[0]!r}. Choose from {', '.join(METRICS)}.")
    if not predictions:
        raise InputError("There are no stories to score.")
    if unmatched := set(predictions) ^ {key for key, texts in references.items() if texts}:
        raise InputError(f"{len(unmatched)} ids lack a prediction or a reference, such as {min(unmatched)}.")
