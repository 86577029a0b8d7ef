"""What every metric is given.

A metric's module has two functions. `statistics(texts)` returns an array with one row for each item, such
that a corpus is described by the sum of its rows. `scores(sums, items)` takes those sums and the item
counts of many corpora, and returns an array of their scores under each metric's name. The bootstrap can
then score any resample without reading a word again.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from typing import Any

import numpy as np
from numpy.typing import NDArray

from storymine.errors import InputError
from storymine.evaluation.metrics.ngrams import NgramCounts
from storymine.text.tokens import normalise

Floats = NDArray[np.float64]
_QUOTE = re.compile(r"``|''|\"")


@dataclass(frozen=True)
class Albums:
    """What Found and grounding need besides the stories that they score."""

    of_item: Mapping[str, str]
    """Maps an item's id to its album."""
    stories: Mapping[str, Sequence[str]]
    """The human stories of every album that a story could be taken for, whether it is scored or not."""
    photos: Mapping[str, Sequence[str]]
    """Maps an item's id to the URIs of its photos. An item that lacks any of them is left out."""
    encoder: str
    """The name of Found's sentence encoder."""


@dataclass
class ScoredTexts:
    """Items, each with an id, one prediction and at least one reference. Tokens are separated by spaces."""

    ids: Sequence[str]
    predictions: Sequence[str]
    references: Sequence[Sequence[str]]
    shared: Callable[[type], Any]
    """Returns the scorer's one instance of a class that is slow to start. The scorer calls its `close`."""
    punctuated: Sequence[str] | None = None
    """The predictions with their punctuation, in case that was dropped."""
    albums: Albums | None = None

    @cached_property
    def stories(self) -> list[str]:
        """The predictions with their punctuation, and in one case and tokenisation, whoever wrote them."""
        return [_with_paired_quotes(normalise(text)) for text in self.punctuated or self.predictions]

    @cached_property
    def ngrams(self) -> NgramCounts:
        referenced = [[text.split() for text in texts] for texts in self.references]
        return NgramCounts([text.split() for text in self.predictions], referenced)

    def required_albums(self, label: str) -> Albums:
        if self.albums is None:
            raise InputError(f"{label} needs the stories' albums. Give the scorer `albums`.")
        return self.albums


def _with_paired_quotes(text: str) -> str:
    """Make quote marks open and close in turn. One with a space on both sides does not say which it does."""
    marks = cycle(("``", "''"))
    return _QUOTE.sub(lambda _: next(marks), text)
