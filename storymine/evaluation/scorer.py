"""All seven scores of a set of stories."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from storymine.errors import InputError
from storymine.evaluation.metrics.bleu import bleu, bleu_statistics
from storymine.evaluation.metrics.cider import cider_scores
from storymine.evaluation.metrics.meteor import Meteor, TooLong, meteor
from storymine.evaluation.metrics.ngrams import Corpus, Words
from storymine.evaluation.metrics.rouge import rouge_scores

_BLEU = ("bleu_1", "bleu_2", "bleu_3", "bleu_4")
METRICS = (*_BLEU, "meteor", "rouge_l", "cider")
METRIC_NAMES = dict(
    zip(METRICS, ("BLEU-1", "BLEU-2", "BLEU-3", "BLEU-4", "METEOR", "ROUGE-L", "CIDEr-D"), strict=True)
)


@dataclass(frozen=True)
class Statistics:
    """What each item adds to the scores, so that any resample is scored without reading a word again."""

    rows: dict[str, NDArray[np.float64]]
    metrics: list[str]

    def scores(self, counts: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
        """Each metric for corpora that hold each item `counts` [corpora, items] times.

        CIDEr-D keeps the document frequencies of the whole set.
        """
        sums = {name: counts @ rows for name, rows in self.rows.items()}
        scores = {name: sums[name] / counts.sum(axis=1) for name in sums.keys() & {"rouge_l", "cider"}}
        if "bleu" in sums:
            scores.update(zip(_BLEU, bleu(sums["bleu"]).T, strict=True))
        if "meteor" in sums:
            scores["meteor"] = meteor(sums["meteor"])
        return {metric: scores[metric] for metric in self.metrics}


class Scorer:
    """A context that scores corpora. METEOR's JVM starts when first needed and ends with the context."""

    def __init__(self) -> None:
        self._meteor: Meteor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._meteor is not None:
            self._meteor.close()
            self._meteor = None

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
        predicted = [text.split() for text in predictions.values()]
        referenced = [[text.split() for text in references[key]] for key in predictions]
        rows: dict[str, NDArray[np.float64]] = {}
        if {*_BLEU, "cider"}.intersection(metrics):
            corpus = Corpus(predicted, referenced)
            rows |= {"bleu": bleu_statistics(corpus), "cider": cider_scores(corpus)}
        if "rouge_l" in metrics:
            texts = [references[key] for key in predictions]
            rows["rouge_l"] = rouge_scores(list(predictions.values()), texts)
        if "meteor" in metrics:
            rows["meteor"] = self._align(list(predictions), predicted, referenced)
        return Statistics(rows, [metric for metric in METRICS if metric in metrics])

    def _align(
        self, ids: Sequence[str], predicted: Sequence[Words], referenced: Sequence[Sequence[Words]]
    ) -> NDArray[np.float64]:
        self._meteor = self._meteor or Meteor()
        try:
            return np.array(list(map(partial(_aligned, self._meteor), ids, predicted, referenced)))
        except BaseException:
            self.close()  # an answer left unread would be taken for the next question's
            raise


def _aligned(aligner: Meteor, key: str, story: Words, references: Sequence[Words]) -> list[float]:
    try:
        return aligner.statistics(story, references)
    except TooLong:
        raise InputError(
            f"The story for {key} has {len(story):,} words and its longest reference "
            f"{max(map(len, references)):,}, which is too many for METEOR to align. "
            "Shorten or remove the runaway text, or give --no-meteor."
        ) from None


def _check(
    predictions: Mapping[str, str], references: Mapping[str, Sequence[str]], metrics: Collection[str]
) -> None:
    if unknown := sorted(set(metrics) - set(METRICS)):
        raise InputError(f"There is no metric {unknown[0]!r}. Choose from {', '.join(METRICS)}.")
    if not predictions:
        raise InputError("There are no stories to score.")
    if unmatched := set(predictions) ^ {key for key, texts in references.items() if texts}:
        raise InputError(f"{len(unmatched)} ids lack a prediction or a reference, such as {min(unmatched)}.")
