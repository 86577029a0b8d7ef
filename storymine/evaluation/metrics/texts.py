"""What every reference metric is given.

A metric's module has two functions. `statistics(texts)` returns an array with one row for each item, such
that a corpus is described by the sum of its rows. `scores(sums, items)` takes those sums and the item
counts of many corpora, and returns an array of their scores under each metric's name. The bootstrap can
then score any resample without reading a word again.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from storymine.evaluation.metrics.ngrams import NgramCounts

Floats = NDArray[np.float64]


@dataclass
class ScoredTexts:
    """Items, each with an id, one prediction and at least one reference. Tokens are separated by spaces."""

    ids: Sequence[str]
    predictions: Sequence[str]
    references: Sequence[Sequence[str]]
    shared: Callable[[type], Any]
    """Returns the scorer's one instance of a class that is slow to start. The scorer calls its `close`."""

    @cached_property
    def ngrams(self) -> NgramCounts:
        referenced = [[text.split() for text in texts] for texts in self.references]
        return NgramCounts([text.split() for text in self.predictions], referenced)
