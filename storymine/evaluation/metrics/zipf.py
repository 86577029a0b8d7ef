"""Zipf's coefficient: how steeply frequency falls with rank."""

from collections.abc import Collection

import numpy as np

# At this exponent the first rank outnumbers the second 2⁶⁴ to one, which no text reaches.
_STEEPEST = 64.0


def zipf_coefficient(counts: Collection[int]) -> float | None:
    """Fit s in P(rank r) ∝ r⁻ˢ by maximum likelihood over the observed ranks. None for fewer than two.

    The likelihood peaks where the law's mean log rank equals the sample's.
    """
    from scipy.optimize import brentq

    if len(counts) < 2:
        return None
    if min(counts) == max(counts):
        return 0.0
    log_ranks = np.log(np.arange(1, len(counts) + 1))
    observed = np.average(log_ranks, weights=sorted(counts, reverse=True))
    root = brentq(lambda s: np.average(log_ranks, weights=np.exp(-s * log_ranks)) - observed, 0, _STEEPEST)
    return float(root)
