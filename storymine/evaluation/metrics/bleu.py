"""Corpus BLEU (Papineni et al., 2002), with the values of the COCO caption toolkit."""

import numpy as np

from storymine.evaluation.metrics.ngrams import ORDERS
from storymine.evaluation.metrics.texts import Floats, ScoredTexts

# The toolkit's guards against zero counts.
_TINY, _SMALL = 1e-15, 1e-9


def statistics(texts: ScoredTexts) -> Floats:
    """[items, 10]: clipped matches and n-gram totals for each order, length, closest reference length."""
    corpus, matches = texts.ngrams, []
    for order in corpus.orders:
        limits = np.zeros_like(order.predicted.count)
        np.maximum.at(limits, order.shared_predicted, order.referenced.count[order.shared_referenced])
        clipped = np.minimum(order.predicted.count, limits)
        matches.append(np.bincount(order.predicted.text, clipped, corpus.items))
    lengths, item = corpus.predicted_lengths, corpus.item_of_reference
    totals = [np.maximum(lengths - n, 0) for n in range(ORDERS)]
    # Of two references that are equally close in length, the shorter one is used.
    ranked = np.lexsort((corpus.reference_lengths, abs(corpus.reference_lengths - lengths[item]), item))
    closest = corpus.reference_lengths[ranked[np.searchsorted(item, np.arange(corpus.items))]]
    return np.column_stack([*matches, *totals, lengths, closest]).astype(np.float64)


def scores(sums: Floats, items: Floats) -> dict[str, Floats]:
    precisions = (sums[:, :ORDERS] + _TINY) / (sums[:, ORDERS : 2 * ORDERS] + _SMALL)
    ratio = (sums[:, [-2]] + _TINY) / (sums[:, [-1]] + _SMALL)
    brevity = np.exp(np.minimum(0.0, 1 - 1 / ratio))
    by_order = brevity * np.cumprod(precisions, axis=1) ** (1 / np.arange(1, ORDERS + 1))
    return {f"bleu_{order}": each for order, each in enumerate(by_order.T, 1)}
