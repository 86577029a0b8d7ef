"""Sufficient statistics for a linear fit, summed over any number of photos."""

from collections.abc import Iterable

import numpy as np

from storymine.errors import InputError

Sums = dict[str, np.ndarray]
MAX_CHANNELS = 8192


def products(x: np.ndarray, y: np.ndarray) -> Sums:
    """Return the sums and products of inputs `x` [photos, channels] and targets `y` [photos, outputs]."""
    return {"photos": np.array(len(x)), "x": x.sum(0), "y": y.sum(0), "xx": x.T @ x, "yx": y.T @ x}


def total(parts: Iterable[Sums]) -> Sums:
    summed: Sums = {}
    for part in parts:
        for name, values in part.items():
            summed[name] = np.asarray(summed.get(name, 0) + values.astype(np.float64))
    return summed


def centred_products(sums: Sums) -> tuple[np.ndarray, np.ndarray]:
    """Return `xx` and `yx` for mean-centred inputs."""
    mean = sums["x"] / sums["photos"]
    return sums["xx"] - np.outer(sums["x"], mean), sums["yx"] - np.outer(sums["y"], mean)


def require_narrow(channels: int) -> None:
    if channels > MAX_CHANNELS:
        raise InputError(
            f"The vectors have {channels:,} channels, but weighted rules take at most "
            f"{MAX_CHANNELS:,}. Use a backbone with fewer channels."
        )
