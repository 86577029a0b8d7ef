"""Scores of a set of stories against their references, by every metric in `conf/metrics.py`."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from storymine.conf.metrics import ALL_METRICS, METRICS
from storymine.counts import counted
from storymine.errors import InputError
from storymine.evaluation.metrics.texts import Albums, Floats, ScoredTexts


@dataclass(frozen=True)
class Statistics:
    """Each item's sufficient statistics, from which any resample is scored without reading the text again."""

    rows: dict[str, Floats]
    """Maps the name of a metric's module to its array, which has one row for each item."""
    metrics: list[str]

    def scores(self, counts: Floats) -> dict[str, Floats]:
        """Score many corpora at once. `counts` [corpora, items] says how often each holds each item."""
        scores: dict[str, Floats] = {}
        for name, rows in self.rows.items():
            scores |= _module(name).scores(counts @ rows, counts.sum(axis=1))
        return {metric: scores[metric] for metric in self.metrics}

    def corpus_scores(self) -> dict[str, float]:
        """Score the corpus that holds each item once."""
        items = len(next(iter(self.rows.values()), ()))
        return {metric: float(values[0]) for metric, values in self.scores(np.ones((1, items))).items()}


class Scorer(AbstractContextManager["Scorer"]):
    """A context that scores corpora. METEOR's JVM starts when first needed and ends with the context."""

    def __init__(self) -> None:
        self._started: dict[type, Any] = {}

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
        return self.statistics(predictions, references, metrics).corpus_scores()

    def statistics(
        self,
        predictions: Mapping[str, str],
        references: Mapping[str, Sequence[str]],
        metrics: Collection[str] = METRICS,
        punctuated: Sequence[str] | None = None,
        albums: Albums | None = None,
    ) -> Statistics:
        """Compute each item's statistics. `score` and `ScoredTexts` describe the arguments."""
        if unknown := sorted(set(metrics) - set(ALL_METRICS)):
            raise InputError(f"There is no metric {unknown[0]!r}. Choose from {', '.join(ALL_METRICS)}.")
        if not predictions:
            raise InputError("There are no stories to score.")
        if lone := set(predictions) ^ {key for key, texts in references.items() if texts}:
            raise InputError(
                f"A prediction or a reference is missing for {counted(len(lone), 'id')}, such as {min(lone)}."
            )
        ids, chosen = list(predictions), [metric for metric in ALL_METRICS if metric in metrics]
        referenced = [references[key] for key in ids]
        texts = ScoredTexts(ids, list(predictions.values()), referenced, self._shared, punctuated, albums)
        modules = dict.fromkeys(ALL_METRICS[metric].module for metric in chosen)
        try:
            return Statistics({name: _module(name).statistics(texts) for name in modules}, chosen)
        except BaseException:
            self.close()  # or METEOR's unread reply would be taken for that of the next request
            raise

    def _shared(self, kind: type) -> Any:
        if kind not in self._started:
            self._started[kind] = kind()
        return self._started[kind]


def _module(name: str) -> ModuleType:
    return import_module(f"storymine.evaluation.metrics.{name}")
