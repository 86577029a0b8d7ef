"""ROUGE-L (Lin, 2004), with the values of the COCO caption toolkit."""

import re
from collections.abc import Sequence

import numpy as np

from storymine.evaluation.metrics.ngrams import Words
from storymine.evaluation.metrics.texts import Floats, ScoredTexts

_BETA = 1.2


def statistics(texts: ScoredTexts) -> Floats:
    """Each item's F-measure of its best precision and its best recall."""
    pairs = zip(texts.predictions, texts.references, strict=True)
    return np.array([_f_measure(_words(text), list(map(_words, references))) for text, references in pairs])


def scores(sums: Floats, items: Floats) -> dict[str, Floats]:
    return {"rouge_l": sums / items}


def _words(text: str) -> Words:
    # The toolkit cuts at every space, so a stray one makes an empty word. Published scores include that:
    # AREL's stories start with two spaces, which take its ROUGE-L from 0.2995 to 0.2944.
    return text.split(" ") if text.isprintable() else re.split(r"\s", text)


def _f_measure(prediction: Words, references: Sequence[Words]) -> float:
    places: dict[str, int] = {}
    for place, word in enumerate(prediction):
        places[word] = places.get(word, 0) | 1 << place
    common = [_common_length(places, len(prediction), reference) for reference in references]
    if not any(common):
        return 0.0
    precision = max(common) / len(prediction)
    recall = max(length / len(text) for length, text in zip(common, references, strict=True))
    return (1 + _BETA**2) * precision * recall / (recall + _BETA**2 * precision)


def _common_length(places: dict[str, int], length: int, reference: Words) -> int:
    """Length of the longest common subsequence. `places` has a bit set where each predicted word stands.

    One integer holds a row of the usual table: a zero bit marks each place where the row rises.
    """
    row = ones = (1 << length) - 1
    for matches in filter(None, map(places.get, reference)):
        matched = row & matches
        row = (row + matched | row - matched) & ones
    return length - row.bit_count()
