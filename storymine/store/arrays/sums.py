"""Sums over photos: all that a linear fit needs of them, however many they are."""

from collections.abc import Iterable

import numpy as np

from storymine.errors import InputError

Sums = dict[str, np.ndarray]
MAX_CHANNELS = 8192


def products(x: np.ndarray, y: np.ndarray) -> Sums:
    """From inputs [photos, channels] and targets [photos, outputs]."""
    return {"photos": np.array(len(x)), "x": x.sum(0), "y": y.sum(0), "xx": x.T @ x, "yx": y.T @ x}


def total(parts: Iterable[Sums]) -> Sums:
    summed: Sums = {}
    for part in parts:
        for name, values in part.items():
            summed[name] = np.asarray(summed.get(name, 0) + values.astype(np.float64))
    return summed


def centred_products(sums: Sums) -> tuple[np.ndarray, np.ndarray]:
    """`xx` and `yx`, as if the inputs had had their mean taken off."""
    mean = sums["x"] / sums["photos"]
    return sums["xx"] - np.outer(sums["x"], mean), sums["yx"] - np.outer(sums["y"], mean)


def require_narrow(channels: int) -> None:
    if channels > MAX_CHANNELS:
        raise InputError(
            f"The vectors have {channels:,} channels. Weighted rules and the bridge take {MAX_CHANNELS:,}."
        )
