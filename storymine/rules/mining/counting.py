"""The second step of the `fpgrowth` engine: one task counts the words that occur with given antecedents."""

import numba
import numpy as np
import pyarrow as pa

from storymine.rules.mining.enumeration import all_members, extend
from storymine.rules.mining.parcels import Photos
from storymine.rules.mining.routes import Routes
from storymine.rules.mining.tally import Bounds, scratch_for, tally, word_counts
from storymine.rules.trie import Trie, build_trie


def count_words(photos: Photos, antecedents: pa.ChunkedArray, routes: Routes, bounds: Bounds) -> pa.Table:
    """Rows of `WORD_COUNTS` for the antecedents, which are lists of channels."""
    itemsets = routes.ranked(antecedents)
    trie, ends = build_trie(itemsets)
    itemset_at = np.full(len(trie.label), -1)
    itemset_at[ends] = np.arange(len(ends))
    found = _count(trie, itemset_at, photos, len(routes.channels), bounds, scratch_for(routes))
    return word_counts(found, itemsets, routes)


@numba.njit(cache=True)
def _count(
    trie: Trie, itemset_at: np.ndarray, photos: Photos, ranks: int, bounds: Bounds, scratch: np.ndarray
) -> np.ndarray:
    """Walk the trie depth first, with the photos that hold each node's path. Returns `tally`'s flat rows."""
    found = [0][:0]
    child_at, sizes = np.zeros(ranks, np.int64), np.zeros((2, ranks + 1), np.int64)
    stack = [(0, all_members(photos))]
    while stack:
        node, members = stack.pop()
        if itemset_at[node] >= 0:
            tally(photos, members[0], bounds, itemset_at[node], scratch, found)
        first, last = trie.first_child[node], trie.first_child[node + 1]
        if first == last:
            continue
        for child in range(first, last):
            child_at[trie.label[child]] = child
        extensions, occurrences = extend(photos.channels, members, child_at, 1, sizes)
        for i in range(extensions.shape[1]):
            stack.append((child_at[extensions[0, i]], occurrences[:, extensions[1, i] : extensions[2, i]]))
        for child in range(first, last):
            child_at[trie.label[child]] = 0
    return np.array(found)
