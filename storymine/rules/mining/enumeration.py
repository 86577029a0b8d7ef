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
    """Hand an itemset's photos to all its frequent extensions at once, by a counting sort (Uno et al., 2004).

    `members` [2, n] has each photo, and where the channels that may extend it start. Gives the extensions
    [3, m] as their ranks, starts and ends in the other result, which is like `members`. The photos keep
    their order. `sizes` is zeros [2, ranks + 1], and its first row is left so.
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
    handed = np.empty((2, total), np.int64)
    for i in range(members.shape[1] if count else 0):
        for at in range(np.uint64(members[1, i]), np.uint64(channels.offsets[members[0, i] + 1])):
            rank = np.uint32(channels.values[at])
            if counts[rank]:
                handed[0, counts[rank] - 1], handed[1, counts[rank] - 1] = members[0, i], np.int64(at) + 1
                counts[rank] += 1
    for i in range(count):
        counts[extensions[0, i]] = 0
    return extensions[:, :count], handed


@numba.njit(cache=True)
def _narrowed(photos: Photos, members: np.ndarray, min_count: int, counts: np.ndarray) -> Photos:
    """A copy of the members, small enough for the processor's cache, with what their itemset may still use.

    That is the channels that may extend it, and the words that are frequent among them. `counts` is zeros
    [words], and is left so.
    """
    channels, words, count = photos.channels, photos.words, members.shape[1]
    channel_ends, word_ends = np.zeros(count + 1, np.int64), np.zeros(count + 1, np.int64)
    for i in range(count):
        photo = members[0, i]
        channel_ends[i + 1] = channel_ends[i] + channels.offsets[photo + 1] - members[1, i]
        word_ends[i + 1] = word_ends[i] + words.offsets[photo + 1] - words.offsets[photo]
    later, said = np.empty(channel_ends[-1], np.int32), np.empty(word_ends[-1], np.int32)
    for i in range(count):
        channel_start, word_start = (
            members[1, i] - channel_ends[i],
            words.offsets[members[0, i]] - word_ends[i],
        )
        for at in range(channel_ends[i], channel_ends[i + 1]):
            later[np.uint64(at)] = channels.values[np.uint64(channel_start + at)]
        for at in range(word_ends[i], word_ends[i + 1]):
            said[np.uint64(at)] = word = words.values[np.uint64(word_start + at)]
            counts[np.uint32(word)] += 1
    start = kept = 0
    for i in range(count):
        for at in range(np.uint64(start), np.uint64(word_ends[i + 1])):
            said[np.uint64(kept)] = word = said[at]
            kept += counts[np.uint32(word)] >= min_count
        start, word_ends[i + 1] = word_ends[i + 1], kept
    counts[:] = 0
    return Photos(photos.albums[members[0]], Ragged(channel_ends, later), Ragged(word_ends, said[:kept]))


@numba.njit(cache=True, inline="always")
def everyone(photos: Photos) -> np.ndarray:
    """The members of the empty itemset. A slice, because numba types those of all others so."""
    return np.stack((np.arange(len(photos.albums)), photos.channels.offsets[:-1]))[:, : len(photos.albums)]


@numba.njit(cache=True)
def _enumerate(
    photos: Photos, owned: np.ndarray, bounds: Bounds, scratch: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Depth first, towards commoner channels. Gives `tally`'s finds, and the itemsets' offsets and ranks."""
    found, offsets, ranks = [0][:0], [0], [0][:0]
    path, any_rank = np.zeros(len(owned), np.int64), np.ones_like(owned)
    sizes = np.zeros((2, len(owned) + 1), np.int64)
    firsts, holders = extend(photos.channels, everyone(photos), owned, bounds.min_count, sizes)
    for first, start, end in firsts.T:
        own = _narrowed(photos, holders[:, start:end], bounds.min_count, scratch[0])
        stack = [(1, first, everyone(own))]
        while stack:
            length, last, members = stack.pop()
            path[length - 1], before = last, len(found)
            commonest = tally(own, members[0], bounds, len(offsets) - 1, scratch, found)
            if len(found) > before:
                ranks.extend(path[:length])
                offsets.append(len(ranks))
            # A longer antecedent has no word more often. A shard still owes the count of its photos.
            if length == bounds.max_length or not (commonest or bounds.shard):
                continue
            extensions, handed = extend(own.channels, members, any_rank, bounds.min_count, sizes)
            for i in range(extensions.shape[1]):
                stack.append((length + 1, extensions[0, i], handed[:, extensions[1, i] : extensions[2, i]]))
    return np.array(found), np.array(offsets), np.array(ranks)
