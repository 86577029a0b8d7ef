"""Estimating the number of frequent itemsets from a sample of albums.

The estimate chooses the mining engine, and refuses a job that would not end.

Near-duplicate photos share most of their channels, and with them thousands of itemsets. A sample of single
photos would seldom hold enough of one group to see that.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numba
import numpy as np

from storymine.conf.settings import Rules
from storymine.errors import InputError
from storymine.rules.mining.enumeration import all_members, extend
from storymine.rules.mining.parcels import Photos

SAMPLE_PHOTOS = 100_000
# An itemset in fewer of the sample's albums says nothing about the albums outside it.
_SPREAD = 3
# FP-Growth takes minutes on two cores at these sizes, which are above VIST's 65,000 training photos.
FPGROWTH_PHOTOS, FPGROWTH_ITEMSETS = 100_000, 10_000_000


@dataclass(frozen=True)
class Sample:
    photos: Photos
    """Whole albums, in order of album."""
    share: float
    """The fraction of all photos that the sample holds."""

    def itemsets(self, min_count: int, max_length: int | None, limit: int) -> float:
        """Estimate the number of frequent itemsets. Counting stops soon after the estimate passes `limit`.

        The estimate is exact for a share of 1. An itemset that is spread over three or more albums must reach
        `min_count` scaled to the sample. Where that is below three, three is used, and each such itemset is
        weighted by three over the scaled count. Any other itemset must reach `min_count` itself, and is
        weighted by 1 / share, for its counterparts in the albums that were not sampled.
        """
        scaled = max(round(min_count * self.share), min(min_count, _SPREAD))
        weights = max(1.0, scaled / (min_count * self.share)), 1 / self.share
        return _weighted_count(self.photos, min_count, scaled, weights, max_length or 2**31, limit)


def may_exceed(limit: int, lengths: dict[int, int], min_count: int) -> bool:
    """Whether the frequent itemsets could exceed the limit. `lengths` counts photos by number of channels."""
    return sum(photos << length for length, photos in lengths.items()) > min_count * limit


def with_engine(settings: Rules, lengths: dict[int, int], sample: Callable[[], Sample]) -> Rules:
    """Replace the engine `auto` by `fpgrowth` where that is practical, and else by `kernel`."""
    if settings.engine != "auto":
        return settings
    limit = min(FPGROWTH_ITEMSETS, settings.max_itemsets)
    is_large = sum(lengths.values()) > FPGROWTH_PHOTOS or (
        may_exceed(limit, lengths, settings.min_count)
        and sample().itemsets(settings.min_count, None, limit) > limit
    )
    return settings.model_copy(update={"engine": "kernel" if is_large else "fpgrowth"})


def refuse_explosion(sample: Sample, settings: Rules) -> None:
    """Raise an `InputError`, with settings that would fit, if the estimate exceeds `rules.max_itemsets`."""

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
def _weighted_count(
    photos: Photos, min_count: int, scaled: int, weights: tuple[float, float], max_length: int, limit: int
) -> float:
    ranks = photos.channels.values.max() + 1 if len(photos.channels.values) else 0
    any_rank, sizes, total = np.ones(ranks, np.bool_), np.zeros((2, ranks + 1), np.int64), 0.0
    stack = [(0, all_members(photos))]
    while stack and total <= limit:
        length, members = stack.pop()
        extensions, occurrences = extend(photos.channels, members, any_rank, scaled, sizes)
        for i in range(extensions.shape[1]):
            start, end, albums = extensions[1, i], extensions[2, i], 1
            for at in range(start + 1, end):
                albums += photos.albums[occurrences[0, at]] != photos.albums[occurrences[0, at - 1]]
            if albums >= _SPREAD or end - start >= min_count:
                total += weights[0] if albums >= _SPREAD else weights[1]
                if length + 1 < max_length:
                    stack.append((length + 1, occurrences[:, start:end]))
    return total
