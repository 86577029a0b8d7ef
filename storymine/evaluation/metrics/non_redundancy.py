"""RoViST's non-redundancy (Wang, Han and Poon, 2022): how little a story repeats its own words.

A story scores 1 − (between + within) / 2. `between` is the mean overlap of all pairs of its sentences, and
`within` that of each run of four tokens with the next run in its sentence.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations, pairwise
from statistics import fmean

import numpy as np

from storymine.evaluation.metrics.texts import Floats, ScoredTexts
from storymine.text.sentences import split_sentences
from storymine.text.tokens import drop_punctuation

_RUN = 4


def statistics(texts: ScoredTexts) -> Floats:
    return np.array([_non_redundancy(story) for story in texts.stories])


def scores(sums: Floats, items: Floats) -> dict[str, Floats]:
    return {"non_redundancy": sums / items}


def _non_redundancy(story: str) -> float:
    split = (sentence.split() for sentence in split_sentences(story) if drop_punctuation(sentence))
    # As in RoViST, commas count as tokens, and the mark that ends a sentence does not.
    if not (sentences := [tokens if drop_punctuation(tokens[-1]) else tokens[:-1] for tokens in split]):
        return 0.0
    runs = ([tokens[at : at + _RUN] for at in range(0, len(tokens), _RUN)] for tokens in sentences)
    within = _mean_overlap(pair for each in runs for pair in pairwise(each))
    return max(0.0, 1 - (_mean_overlap(combinations(sentences, 2)) + within) / 2)


def _mean_overlap(pairs: Iterable[tuple[Sequence[str], Sequence[str]]]) -> float:
    """The mean of equal pairs of tokens over distinct tokens, or 0 without any pair.

    This is the Jaccard index only if neither side repeats a token. Published scores count in this way.
    """
    overlaps = [sum(map(second.count, first)) / len({*first, *second}) for first, second in pairs]
    return fmean(overlaps) if overlaps else 0.0
