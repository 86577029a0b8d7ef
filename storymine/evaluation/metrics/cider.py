"""CIDEr-D (Vedantam et al., 2015), with the values of the COCO caption toolkit."""

import numpy as np

from storymine.evaluation.metrics.ngrams import ORDERS, NgramCounts, Order
from storymine.evaluation.metrics.texts import Floats, ScoredTexts

_SIGMA = 6.0


def statistics(texts: ScoredTexts) -> Floats:
    """Return each item's score. Document frequencies come from the whole corpus, also in a resample."""
    corpus, item = texts.ngrams, texts.ngrams.item_of_reference
    similarity = sum(_clipped_cosines(corpus, order) for order in corpus.orders) / ORDERS
    # The toolkit measures length in bigrams, which differs from words when a text is empty.
    gap = np.maximum(corpus.predicted_lengths[item], 1) - np.maximum(corpus.reference_lengths, 1)
    penalised = similarity * np.exp(-(gap**2) / (2 * _SIGMA**2))
    return 10 * np.bincount(item, penalised) / np.bincount(item)


def scores(sums: Floats, items: Floats) -> dict[str, Floats]:
    return {"cider": sums / items}


def _clipped_cosines(corpus: NgramCounts, order: Order) -> Floats:
    """For each reference, the cosine of its tf-idf vector and the prediction's, clipped at its own counts."""
    item, predicted, referenced = corpus.item_of_reference, order.predicted, order.referenced
    occurrences = np.sort(item[referenced.text] * order.grams + referenced.gram)
    once_per_item = occurrences[np.diff(occurrences, prepend=-1) > 0]
    documents = np.bincount(once_per_item % order.grams, minlength=order.grams)
    idf = np.log(corpus.items / np.maximum(documents, 1))

    ours, theirs = predicted.count * idf[predicted.gram], referenced.count * idf[referenced.gram]
    our_squares = np.bincount(predicted.text, ours**2, corpus.items)
    norms = np.sqrt(our_squares[item] * np.bincount(referenced.text, theirs**2, len(item)))
    ours, theirs = ours[order.shared_predicted], theirs[order.shared_referenced]
    dots = np.bincount(referenced.text[order.shared_referenced], np.minimum(ours, theirs) * theirs, len(item))
    return dots / np.where(norms > 0, norms, 1)
