"""What both mining kernels share: counting the words of an antecedent's photos, and the rows they make."""

from typing import NamedTuple

import numba
import numpy as np
import pyarrow as pa

from storymine.conf.settings import Rules
from storymine.rules.mining.parcels import Photos
from storymine.rules.mining.routes import Routes
from storymine.schemas import RULES
from storymine.store.arrays.ragged import Ragged

# `largest_album` is the most photos with the antecedent that any one album has; 0 without near misses.
WORD_COUNTS = pa.schema([*list(RULES.schema)[:-1], pa.field("largest_album", pa.int64())])
_NO_WORD = -1


class Bounds(NamedTuple):
    """The mining thresholds, in a form that numba accepts."""

    min_count: int
    min_confidence: float
    max_length: int
    near_misses: bool
    """Also keep rules that could pass if one album were left out. Photos must then be sorted by album."""
    shard: bool

    @classmethod
    def of(cls, settings: Rules, near_misses: bool, shard: bool) -> "Bounds":
        """A shard sees only some of an antecedent's photos, so it keeps every count, without thresholds."""
        thresholds = (1, 0.0) if shard else (settings.min_count, settings.min_confidence)
        return cls(*thresholds, settings.max_length or 2**31, near_misses, shard)


@numba.njit(cache=True, inline="always")
def tally(
    photos: Photos, members: np.ndarray, bounds: Bounds, itemset: int, scratch: np.ndarray, found: list[int]
) -> int:
    """Count the words of the photos in `members`, and return the count of the commonest frequent word.

    For each word that passes `bounds`, this appends (itemset, word, count, photos, largest album) to `found`.
    A shard also appends a row without a word, so that its photos count for words that only other shards have.
    `scratch` is [2, words + 1]. Its first row must be zero and is left zero.
    """
    counts, seen = scratch[0], scratch[1]
    distinct = run = largest_album = commonest = 0
    for i in range(len(members)):
        photo = members[i]
        if bounds.near_misses:
            run = run + 1 if i and photos.albums[photo] == photos.albums[members[i - 1]] else 1
            largest_album = max(largest_album, run)
        # The indices are unsigned, or numba would check each for being negative.
        for at in range(np.uint64(photos.words.offsets[photo]), np.uint64(photos.words.offsets[photo + 1])):
            word = np.uint32(photos.words.values[at])
            counts[word] += 1
            seen[np.uint64(distinct)] = word
            distinct += counts[word] == bounds.min_count
    support = max(len(members) - largest_album, 1)
    for i in range(distinct):
        count = counts[seen[i]]
        commonest = max(commonest, count)
        # Divide rather than multiply: 3 / 5 is the same float as 0.6, but a product can round differently.
        if count / support >= bounds.min_confidence:
            for value in (itemset, np.int64(seen[i]), np.int64(count), len(members), largest_album):
                found.append(int(value))
    if bounds.shard:
        for value in (itemset, _NO_WORD, 0, len(members), largest_album):
            found.append(value)
    if 8 * len(members) > len(counts) // 16:
        counts[:] = 0
    else:
        for photo in members:
            start, end = photos.words.offsets[photo], photos.words.offsets[photo + 1]
            for at in range(np.uint64(start), np.uint64(end)):
                counts[np.uint32(photos.words.values[at])] = 0
    return commonest


def scratch_for(routes: Routes) -> np.ndarray:
    return np.zeros((2, len(routes.words) + 1), np.int32)


def word_counts(found: np.ndarray, itemsets: Ragged, routes: Routes) -> pa.Table:
    """Rows of `WORD_COUNTS` from what `tally` found for some itemsets of ranks."""
    itemset, word, *counts = found.reshape(-1, 5).T
    antecedents = Ragged(itemsets.offsets, routes.channels[itemsets.values]).ascending().to_arrow()
    words = routes.words.take(pa.array(word, mask=word == _NO_WORD))
    return pa.table([antecedents.take(itemset), words, *counts], schema=WORD_COUNTS)
