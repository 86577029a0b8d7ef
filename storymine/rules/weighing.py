"""Fitting weighted rules from sufficient statistics, which Spark can sum one partition at a time."""

from collections.abc import Sequence

import numba
import numpy as np
import pyarrow as pa

from storymine.schemas import WEIGHTED_RULES
from storymine.store.arrays.sums import Sums, centred_products, products

# A channel fires this many standard deviations above its mean. The ridge is a share of its variance.
_FIRES_AT, _RIDGE = 0.5, 0.1
_SWEEPS = 12


def firing_thresholds(sums: Sums) -> np.ndarray:
    """Return each channel's firing threshold, from the count `photos` and the sums `x` and `squares`."""
    mean = sums["x"] / sums["photos"]
    variance = (sums["squares"] / sums["photos"] - mean**2).clip(min=0)
    return (mean + _FIRES_AT * np.sqrt(variance)).astype(np.float32)


def rule_sums(vectors: np.ndarray, has_word: np.ndarray, thresholds: np.ndarray) -> Sums:
    """Return the sums for `weigh`, from `vectors` [photos, channels] and `has_word` [photos, words]."""
    excess, has_word = (vectors - thresholds).clip(min=0), has_word.astype(np.float32)
    fired = (excess > 0).astype(np.float32)
    return products(excess, has_word) | {"fired": fired.sum(0), "together": has_word.T @ fired}


def weigh(
    sums: Sums,
    words: Sequence[str],
    thresholds: np.ndarray,
    min_count: int,
    sparsity: float,
    fold: int | None,
) -> pa.Table:
    """Fit a non-negative elastic net for each word (Zou and Hastie, 2005), as rows of `WEIGHTED_RULES`.

    A rule needs `min_count` photos, and must cut the error by `sparsity` standard errors.
    """
    gram, cross = centred_products(sums)
    shares = sums["y"] / sums["photos"]
    costs = sparsity * np.sqrt(shares * (1 - shares))
    allowed = sums["together"] >= min_count
    weights = _descend(gram.astype(np.float32), cross.astype(np.float32), costs, allowed)
    bases = shares - weights @ sums["x"] / sums["photos"]
    word, channel = np.nonzero(weights)
    columns = {
        "channel": channel,
        "word": pa.array(words, pa.string()).take(word),
        "threshold": thresholds[channel],
        "weight": weights[word, channel],
        "base": bases[word].astype(np.float32),
        "count": sums["together"][word, channel],
        "antecedent_count": sums["fired"][channel],
        "fold": pa.repeat(pa.scalar(fold, pa.int32()), len(word)),
    }
    return pa.table(columns).cast(WEIGHTED_RULES.schema)


@numba.njit(cache=True, fastmath=True)
def _descend(gram: np.ndarray, cross: np.ndarray, costs: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Run coordinate descent. `residual` holds each channel's inner product with the current residual."""
    weights = np.zeros_like(cross)
    for word in range(len(cross)):
        residual = cross[word].copy()
        for _ in range(_SWEEPS):
            for channel in range(len(gram)):
                own = gram[channel, channel]
                if not allowed[word, channel] or own <= 0:
                    continue
                gain = residual[channel] + own * weights[word, channel] - costs[word] * np.sqrt(own)
                weight = np.float32(max(gain, 0.0) / (own * (1 + _RIDGE)))
                change = weight - weights[word, channel]
                if change != 0:
                    weights[word, channel] = weight
                    for other in range(len(gram)):
                        residual[other] -= change * gram[channel, other]
    return weights
