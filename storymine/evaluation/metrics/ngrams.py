"""The n-gram counts that BLEU and CIDEr-D share, taken for a whole corpus at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

ORDERS = 4

Words = Sequence[str]
Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Counts:
    """One row for each distinct n-gram of each text, in order of text and then n-gram."""

    text: Integers
    gram: Integers
    count: Integers


@dataclass(frozen=True)
class Order:
    """The n-grams of one length, numbered from 0 to `grams`."""

    grams: int
    predicted: Counts
    referenced: Counts
    shared_predicted: Integers
    """Rows of `predicted` whose n-gram is in one of the item's references: once for each such reference."""
    shared_referenced: Integers
    """The matching rows of `referenced`."""


class NgramCounts:
    """Items, each with one prediction and at least one reference. References are numbered across items."""

    def __init__(self, predictions: Sequence[Words], references: Sequence[Sequence[Words]]) -> None:
        self.items = len(predictions)
        self.item_of_reference = np.repeat(np.arange(self.items), [len(texts) for texts in references])
        texts = [*predictions, *chain.from_iterable(references)]
        lengths = np.array([len(text) for text in texts], dtype=np.int64)
        self.predicted_lengths, self.reference_lengths = lengths[: self.items], lengths[self.items :]
        self.orders = list(self._count(list(chain.from_iterable(texts)), lengths))

    def _count(self, words: Words, lengths: Integers) -> Iterator[Order]:
        numbers = {word: number for number, word in enumerate(dict.fromkeys(words))}
        tokens = np.fromiter(map(numbers.__getitem__, words), np.int64, len(words))
        text = np.repeat(np.arange(len(lengths)), lengths)
        ends = np.cumsum(lengths)[text]
        starts, gram, grams = np.arange(len(tokens)), tokens, len(numbers)
        for n in range(1, ORDERS + 1):
            if n > 1:
                fits = starts + n <= ends[starts]
                starts = starts[fits]
                # Renumbering at each order keeps (prefix, last word) within 64 bits for any vocabulary.
                pairs = gram[fits] * len(numbers) + tokens[starts + n - 1]
                distinct, gram = np.unique(pairs, return_inverse=True)
                grams = len(distinct)
            yield self._order(text[starts], gram, max(grams, 1))

    def _order(self, text: Integers, gram: Integers, grams: int) -> Order:
        keys, count = np.unique(text * grams + gram, return_counts=True)
        text, gram = np.divmod(keys, grams)
        cut = np.searchsorted(text, self.items)
        predicted = Counts(text[:cut], gram[:cut], count[:cut])
        referenced = Counts(text[cut:] - self.items, gram[cut:], count[cut:])
        wanted = self.item_of_reference[referenced.text] * grams + referenced.gram
        rows = np.searchsorted(keys[:cut], wanted)
        shared = np.flatnonzero(np.append(keys[:cut], -1)[rows] == wanted)
        return Order(grams, predicted, referenced, rows[shared], shared)
