"""The `kernel` engine: one task finds its own antecedents as it counts their words."""

import numba
import numpy as np
import pyarrow as pa

from storymine.rules.mining.parcels import Photos
from storymine.rules.mining.routes import Routes
from storymine.rules.mining.tally import Bounds, scratch_for, tally, word_counts
from storymine.store.arrays.ragged import Ragged


def enumerate_rules(photos: Photos, owned: np.ndarray, routes: Routes, bounds: Bounds) -> pa.Table:
    """Rows of `WORD_COUNTS` for the antecedents whose rarest channel's rank is `owned`."""
    found, offsets, ranks = _enumerate(photos, owned, bounds, scratch_for(routes))
    return word_counts(found, Ragged(offsets, ranks), routes)


@numba.njit(cache=True, inline="always")
def extend(
    channels: Ragged, members: np.ndarray, allowed: np.ndarray, min_count: int, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Distribute an itemset's photos to all its frequent extensions by a counting sort (Uno et al., 2004).

    `members` [2, n] has each photo's index, and the offset of the first channel that may extend the itemset.
    Returns the extensions [3, m], each as its rank and its start and end in the second result. That result
    has the layout of `members`, with the photos in their original order. `sizes` is scratch space
    [2, ranks + 1], whose first row must be zero and is left zero.
    """
    counts, seen = sizes[0], sizes[1]
    distinct = 0
    for i in range(members.shape[1]):
        for at in range(np.uint64(members[1, i]), np.uint64(channels.offsets[members[0, i] + 1])):
            rank = np.uint32(channels.values[at])
            seen[np.uint64(distinct)] = rank
            distinct += counts[rank] == 0
            counts[rank] += 1
    extensions, count, total = np.empty((3, distinct), np.int64), 0, 0
    for i in range(distinct):
        rank = seen[i]
        size, counts[rank] = counts[rank], 0
        if size >= min_count and allowed[rank]:
            extensions[0, count], extensions[1, count], extensions[2, count] = rank, total, total + size
            counts[rank] = total + 1  # 0 stands for none
            count, total = count + 1, total + size
    occurrences = np.empty((2, total), np.int64)
    for i in range(members.shape[1] if count else 0):
        for at in range(np.uint64(members[1, i]), np.uint64(channels.offsets[members[0, i] + 1])):
            rank = np.uint32(channels.values[at])
            if counts[rank]:
                occurrences[0, counts[rank] - 1] = members[0, i]
                occurrences[1, counts[rank] - 1] = np.int64(at) + 1
                counts[rank] += 1
    for i in range(count):
        counts[extensions[0, i]] = 0
    return extensions[:, :count], occurrences


@numba.njit(cache=True)
def _projected(photos: Photos, members: np.ndarray, min_count: int, counts: np.ndarray) -> Photos:
    """Copy an itemset's photos to a projected database that is small enough for the processor's cache.

    It keeps only the channels that may extend the itemset, and the words that are frequent among its photos.
    `counts` is scratch space [words], which must be zero and is left zero.
    """
    channels, words, count = photos.channels, photos.words, members.shape[1]
    channel_ends, word_ends = np.zeros(count + 1, np.int64), np.zeros(count + 1, np.int64)
    for i in range(count):
        photo = members[0, i]
        channel_ends[i + 1] = channel_ends[i] + channels.offsets[photo + 1] - members[1, i]
        word_ends[i + 1] = word_ends[i] + words.offsets[photo + 1] - words.offsets[photo]
    ranks, items = np.empty(channel_ends[-1], np.int32), np.empty(word_ends[-1], np.int32)
    for i in range(count):
        channel_start = members[1, i] - channel_ends[i]
        word_start = words.offsets[members[0, i]] - word_ends[i]
        for at in range(channel_ends[i], channel_ends[i + 1]):
            ranks[np.uint64(at)] = channels.values[np.uint64(channel_start + at)]
        for at in range(word_ends[i], word_ends[i + 1]):
            items[np.uint64(at)] = word = words.values[np.uint64(word_start + at)]
            counts[np.uint32(word)] += 1
    start = kept = 0
    for i in range(count):
        for at in range(np.uint64(start), np.uint64(word_ends[i + 1])):
            items[np.uint64(kept)] = word = items[at]
            kept += counts[np.uint32(word)] >= min_count
        start, word_ends[i + 1] = word_ends[i + 1], kept
    counts[:] = 0
    return Photos(photos.albums[members[0]], Ragged(channel_ends, ranks), Ragged(word_ends, items[:kept]))


@numba.njit(cache=True, inline="always")
def all_members(photos: Photos) -> np.ndarray:
    """Return the `members` of the empty itemset.

    It is a slice, so that numba types it like all the others.
    """
    return np.stack((np.arange(len(photos.albums)), photos.channels.offsets[:-1]))[:, : len(photos.albums)]


@numba.njit(cache=True)
def _enumerate(
    photos: Photos, owned: np.ndarray, bounds: Bounds, scratch: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Extend itemsets depth first by commoner channels.

    Returns `tally`'s rows and the itemsets' ragged ranks.
    """
    found, offsets, ranks = [0][:0], [0], [0][:0]
    path, any_rank = np.zeros(len(owned), np.int64), np.ones_like(owned)
    sizes = np.zeros((2, len(owned) + 1), np.int64)
    firsts, holders = extend(photos.channels, all_members(photos), owned, bounds.min_count, sizes)
    for first, start, end in firsts.T:
        own = _projected(photos, holders[:, start:end], bounds.min_count, scratch[0])
        stack = [(1, first, all_members(own))]
        while stack:
            length, last, members = stack.pop()
            path[length - 1], before = last, len(found)
            commonest = tally(own, members[0], bounds, len(offsets) - 1, scratch, found)
            if len(found) > before:
                ranks.extend(path[:length])
                offsets.append(len(ranks))
            # Word counts only fall in longer antecedents. A shard must still report their photo counts.
            if length == bounds.max_length or not (commonest or bounds.shard):
                continue
            extensions, occurrences = extend(own.channels, members, any_rank, bounds.min_count, sizes)
            for i in range(extensions.shape[1]):
                holding = occurrences[:, extensions[1, i] : extensions[2, i]]
                stack.append((length + 1, extensions[0, i], holding))
    return np.array(found), np.array(offsets), np.array(ranks)
