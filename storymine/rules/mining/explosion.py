"""Estimating the number of frequent itemsets from a sample of albums, to refuse a job that would not end.

Near-duplicate photos share most of their channels, and with them thousands of itemsets. A sample of single
photos would seldom hold enough of one group to see that.
"""

from dataclasses import dataclass

import numba
import numpy as np

from storymine.conf.settings import Rules
from storymine.errors import InputError
from storymine.rules.mining.enumeration import everyone, extend
from storymine.rules.mining.parcels import Photos

SAMPLE_PHOTOS = 100_000
# An itemset in fewer of the sample's albums says nothing about the albums outside it.
_SPREAD = 3


@dataclass(frozen=True)
class Sample:
    photos: Photos
    """Whole albums, in order of album."""
    share: float
    """Of all photos."""

    def itemsets(self, min_count: int, max_length: int | None, limit: int) -> float:
        """The estimate, which is exact for a share of 1. It stops counting soon after it passes `limit`.

        An itemset that is spread over albums is judged by `min_count` scaled to the sample. Where that falls
        below three, each stands for as many as the data is larger than a set in which three would suffice.
        Any other must reach `min_count` itself, and stands for its like in the albums that were not drawn.
        """
        scaled = max(round(min_count * self.share), min(min_count, _SPREAD))
        weights = max(1.0, scaled / (min_count * self.share)), 1 / self.share
        return _weigh(self.photos, min_count, scaled, weights, max_length or 2**31, limit)


def may_explode(lengths: dict[int, int], settings: Rules) -> bool:
    """False if even the most itemsets that photos with these numbers of channels can share are few enough."""
    return (
        sum(photos << length for length, photos in lengths.items())
        > settings.min_count * settings.max_itemsets
    )


def refuse_explosion(sample: Sample, settings: Rules) -> None:
    def fits(min_count: int, max_length: int | None) -> bool:
        return sample.itemsets(min_count, max_length, settings.max_itemsets) <= settings.max_itemsets

    # FPGrowth has no cap on length: it finds every itemset, and the long ones are dropped afterwards.
    cap = settings.max_length if settings.engine == "kernel" else None
    if fits(settings.min_count, cap):
        return
    count, length = 2 * settings.min_count, 0
    while not fits(count, cap):
        count *= 2
    while fits(settings.min_count, length + 1):
        length += 1
    capped = f"set rules.engine=kernel with rules.max_length={length}, " if length else ""
    raise InputError(
        f"Mining would meet more than {settings.max_itemsets:,} frequent sets of channels, judging by "
        f"{sample.share:.0%} of the albums. Raise rules.min_count to {count}, {capped}or lower rules.top_k. "
        "To mine them all the same, raise rules.max_itemsets."
    )


@numba.njit(cache=True)
def _weigh(
    photos: Photos, min_count: int, scaled: int, weights: tuple[float, float], max_length: int, limit: int
) -> float:
    ranks = photos.channels.values.max() + 1 if len(photos.channels.values) else 0
    any_rank, sizes, total = np.ones(ranks, np.bool_), np.zeros((2, ranks + 1), np.int64), 0.0
    stack = [(0, everyone(photos))]
    while stack and total <= limit:
        length, members = stack.pop()
        extensions, handed = extend(photos.channels, members, any_rank, scaled, sizes)
        for i in range(extensions.shape[1]):
            start, end, albums = extensions[1, i], extensions[2, i], 1
            for at in range(start + 1, end):
                albums += photos.albums[handed[0, at]] != photos.albums[handed[0, at - 1]]
            if albums >= _SPREAD or end - start >= min_count:
                total += weights[0] if albums >= _SPREAD else weights[1]
                if length + 1 < max_length:
                    stack.append((length + 1, handed[:, start:end]))
    return total
