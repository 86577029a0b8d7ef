"""Where an album's chapters begin: at long gaps in time, or where the photos' content changes."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

MAX_CHAPTERS = 40
_LEAST_PHOTOS, _MOST_PHOTOS = 3, 80
# A gap in seconds ends a chapter if it is long, or fairly long and far above the gaps around it.
_LONG_GAP, _FAIR_GAP, _TIMES_USUAL, _AROUND = 2 * 3600, 1800, 6, 8
# What a chapter must gain, as a multiple of the usual squared distance between neighbours in one.
_PER_CHAPTER = 0.85
# Neighbours by name count as ordered if their vectors correlate at least this much.
_ORDERED = 0.125


def starts_by_time(times: Sequence[float]) -> list[int]:
    """The places at which chapters begin, after 0. The longest gaps are tried first."""
    gaps, starts = np.abs(np.diff(times)), [0, len(times)]
    for place in (np.argsort(-gaps, kind="stable") + 1).tolist():
        gap, usual = gaps[place - 1], np.median(gaps[max(0, place - 1 - _AROUND) : place + _AROUND])
        before, after = max(x for x in starts if x < place), min(x for x in starts if x > place)
        # Where long gaps are usual, as with a photo a day, a chapter is not ended until it has grown.
        stands_out = gap >= _LONG_GAP and (usual < _LONG_GAP or gap >= 2 * usual)
        is_break = stands_out or gap >= max(_FAIR_GAP, _TIMES_USUAL * usual)
        smaller, is_long = min(place - before, after - place), after - before > _MOST_PHOTOS
        if (is_break and smaller >= _LEAST_PHOTOS) or (is_long and smaller >= _MOST_PHOTOS // 4):
            starts.append(place)
        if len(starts) > MAX_CHAPTERS:
            break
    return sorted(starts)[1:-1]


def starts_by_content(vectors: np.ndarray) -> list[int]:
    """The segmentation with the least squared distance to the chapters' means, plus a price for each."""
    noise = np.median(np.square(np.diff(vectors, axis=0)).sum(1)) if len(vectors) > 1 else 0
    price, sums = max(_PER_CHAPTER * noise, 1e-6), np.vstack([np.zeros(vectors.shape[1]), vectors.cumsum(0)])
    while len(starts := _segments(sums, price)) >= MAX_CHAPTERS:
        price *= 1.2
    return starts


def order_by_content(vectors: np.ndarray) -> list[int] | None:
    """An order that puts similar photos together. None if neighbours are similar already."""
    from scipy.cluster.hierarchy import leaves_list, linkage  # slow to import, and most albums have times

    centred = vectors - vectors.mean(0)
    if len(vectors) < 3 or (centred[1:] * centred[:-1]).sum() >= _ORDERED * np.square(centred).sum():
        return None
    return leaves_list(linkage(centred, "ward", optimal_ordering=True)).tolist()


def cut(count: int, starts: Sequence[int]) -> list[range]:
    return [range(start, stop) for start, stop in pairwise([0, *starts, count])]


def _segments(sums: np.ndarray, price: float) -> list[int]:
    """Optimal partitioning (Jackson et al., 2005), from the vectors' running sums."""
    count = len(sums) - 1
    gains, last = np.full(count + 1, -np.inf), np.zeros(count + 1, int)
    gains[0] = 0
    for stop in range(min(_LEAST_PHOTOS, count), count + 1):
        starts = np.arange(max(1, stop - _LEAST_PHOTOS + 1))
        totals = gains[starts] + np.square(sums[stop] - sums[starts]).sum(1) / (stop - starts) - price
        gains[stop], last[stop] = totals.max(), totals.argmax()
    found = [count]
    while last[found[-1]]:
        found.append(int(last[found[-1]]))
    return found[:0:-1]
