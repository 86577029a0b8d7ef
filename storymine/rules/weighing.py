"""Learning the weights of rules from sums over photos, which Spark can make a part at a time."""

from collections.abc import Sequence

import numba
import numpy as np
import pyarrow as pa

from storymine.schemas import WEIGHTED_RULES
from storymine.store.arrays.sums import Sums, centred_products, products

# Deviations above its mean at which a channel fires, and the ridge as a share of each channel's variance.
_FIRES_AT, _RIDGE = 0.5, 0.1
_SWEEPS = 12


def firing_thresholds(sums: Sums) -> np.ndarray:
    """From the `photos`, and the sums `x` and `squares` of their vectors."""
    mean = sums["x"] / sums["photos"]
    return (mean + _FIRES_AT * np.sqrt((sums["squares"] / sums["photos"] - mean**2).clip(min=0))).astype(
        np.float32
    )


def rule_sums(vectors: np.ndarray, said: np.ndarray, thresholds: np.ndarray) -> Sums:
    """From vectors [photos, channels], and whether each photo has each word [photos, words]."""
    excess, said = (vectors - thresholds).clip(min=0), said.astype(np.float32)
    fired = (excess > 0).astype(np.float32)
    return products(excess, said) | {"fired": fired.sum(0), "together": said.T @ fired}


def weigh(
    sums: Sums,
    words: Sequence[str],
    thresholds: np.ndarray,
    min_count: int,
    sparsity: float,
    fold: int | None,
) -> pa.Table:
    """Rows of `WEIGHTED_RULES`: for each word a non-negative elastic net (Zou and Hastie, 2005).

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
    """Coordinate descent. `left` is each channel's product with what the weights leave unexplained."""
    weights = np.zeros_like(cross)
    for word in range(len(cross)):
        left = cross[word].copy()
        for _ in range(_SWEEPS):
            for channel in range(len(gram)):
                own = gram[channel, channel]
                if not allowed[word, channel] or own <= 0:
                    continue
                gain = left[channel] + own * weights[word, channel] - costs[word] * np.sqrt(own)
                weight = np.float32(max(gain, 0.0) / (own * (1 + _RIDGE)))
                change = weight - weights[word, channel]
                if change != 0:
                    weights[word, channel] = weight
                    for other in range(len(gram)):
                        left[other] -= change * gram[channel, other]
    return weights
