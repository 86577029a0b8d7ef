"""All seven scores of a set of stories."""

from collections.abc import Collection, Mapping, Sequence
from typing import Self

from storymine.errors import InputError
from storymine.evaluation.bleu import bleu, bleu_statistics
from storymine.evaluation.cider import cider_scores
from storymine.evaluation.meteor import Meteor
from storymine.evaluation.ngrams import Corpus, Words
from storymine.evaluation.rouge import rouge_scores

_BLEU = ("bleu_1", "bleu_2", "bleu_3", "bleu_4")
METRICS = (*_BLEU, "meteor", "rouge_l", "cider")
METRIC_NAMES = dict(
    zip(METRICS, ("BLEU-1", "BLEU-2", "BLEU-3", "BLEU-4", "METEOR", "ROUGE-L", "CIDEr-D"), strict=True)
)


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
        _check(predictions, references, metrics)
        predicted = [text.split() for text in predictions.values()]
        referenced = [[text.split() for text in references[key]] for key in predictions]
        scores: dict[str, float] = {}
        if {*_BLEU, "cider"}.intersection(metrics):
            corpus = Corpus(predicted, referenced)
            scores.update(zip(_BLEU, bleu(bleu_statistics(corpus)), strict=True))
            scores["cider"] = float(cider_scores(corpus).mean())
        if "rouge_l" in metrics:
            texts = [references[key] for key in predictions]
            scores["rouge_l"] = float(rouge_scores(list(predictions.values()), texts).mean())
        if "meteor" in metrics:
            scores["meteor"] = self._score_meteor(predicted, referenced)
        return {metric: scores[metric] for metric in METRICS if metric in metrics}

    def _score_meteor(self, predicted: Sequence[Words], referenced: Sequence[Sequence[Words]]) -> float:
        meteor = self._meteor = self._meteor or Meteor()
        try:
            return meteor.score(list(map(meteor.statistics, predicted, referenced)))
        except BaseException:
            self.close()  # an answer left unread would be taken for the next question's
            raise


def _check(
    predictions: Mapping[str, str], references: Mapping[str, Sequence[str]], metrics: Collection[str]
) -> None:
    if unknown := sorted(set(metrics) - set(METRICS)):
        raise InputError(f"There is no metric {unknown[0]!r}. Choose from {', '.join(METRICS)}.")
    if not predictions:
        raise InputError("There are no stories to score.")
    if unmatched := set(predictions) ^ {key for key, texts in references.items() if texts}:
        raise InputError(f"{len(unmatched)} ids lack a prediction or a reference, such as {min(unmatched)}.")
