"""Reducing high-bit-depth samples to 8 bits. Files do not state their white level, so it is estimated."""

import math

import numpy as np

_WHITES = (1, 255, 4095, 65535, 2**24 - 1)
_SUBSAMPLE_SIZE = 250_000


def eight_bits(samples: np.ndarray, type_max: int | None) -> np.ndarray:
    """Scale float32 `samples` in place and return them as uint8. `type_max` is that of their integer type."""
    step = math.ceil(math.sqrt(samples.size / _SUBSAMPLE_SIZE))
    subsample = samples[::step, ::step]
    if not (finite := subsample[np.isfinite(subsample)]).size:
        raise ValueError("its pixels are NaN or infinite, not numbers")
    dark, bright = map(float, np.quantile(finite, [0.01, 0.99]))
    white: float
    if type_max:
        bright = float(samples.max())
        white = next((min(each, type_max) for each in _WHITES if bright <= each), type_max)
    else:
        # Floats overshoot white, from sharpening and in highlights.
        white = next((each for each in _WHITES if bright <= 2 * each), bright)
    # Values that fit none of the usual ranges, such as signed ones, are stretched over their own.
    black = dark if dark < -abs(bright) / 4 else 0
    if bright > black and (black or 16 * bright < white):
        white = bright
    with np.errstate(over="ignore"):
        samples -= black
        # Integers keep their highest 8 bits, and floats are rounded.
        samples *= 256 / (white - black + 1) if type_max and white >= 255 else 255 / (white - black)
        samples += 0 if type_max else 0.5
    # NaN marks a pixel without data, which is shown white as transparency is.
    return np.nan_to_num(samples, copy=False, nan=255).clip(0, 255, out=samples).astype(np.uint8)
