"""ROUGE-L (Lin, 2004), with the values of the COCO caption toolkit."""

import re
from collections.abc import Sequence

import numpy as np

from storymine.evaluation.metrics.ngrams import Words
from storymine.evaluation.metrics.texts import Floats, ScoredTexts

_BETA = 1.2


def statistics(texts: ScoredTexts) -> Floats:
    """Return each item's F-measure, from its best precision and its best recall over the references."""
    pairs = zip(texts.predictions, texts.references, strict=True)
    return np.array([_f_measure(_words(text), list(map(_words, references))) for text, references in pairs])


def scores(sums: Floats, items: Floats) -> dict[str, Floats]:
    return {"rouge_l": sums / items}


def _words(text: str) -> Words:
    # The toolkit splits at every space, so a stray space makes an empty word. Published scores include that
    # effect: AREL's stories start with two spaces, which take its ROUGE-L from 0.2995 to 0.2944.
    return text.split(" ") if text.isprintable() else re.split(r"\s", text)


def _f_measure(prediction: Words, references: Sequence[Words]) -> float:
    positions: dict[str, int] = {}
    for position, word in enumerate(prediction):
        positions[word] = positions.get(word, 0) | 1 << position
    common = [_common_length(positions, len(prediction), reference) for reference in references]
    if not any(common):
        return 0.0
    precision = max(common) / len(prediction)
    recall = max(length / len(text) for length, text in zip(common, references, strict=True))
    return (1 + _BETA**2) * precision * recall / (recall + _BETA**2 * precision)


def _common_length(positions: dict[str, int], length: int, reference: Words) -> int:
    """Return the length of the longest common subsequence, by the bit-parallel algorithm.

    `positions` maps each predicted word to a bit mask of where it occurs. One integer holds a row of the
    dynamic-programming table, in which a zero bit marks each position where the row increases.
    """
    row = ones = (1 << length) - 1
    for matches in filter(None, map(positions.get, reference)):
        matched = row & matches
        row = (row + matched | row - matched) & ones
    return length - row.bit_count()
