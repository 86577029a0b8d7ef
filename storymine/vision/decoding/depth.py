"""From deep samples to 8 bits. A file does not say which value is white, and programs differ on it."""

import math

import numpy as np

_WHITES = (1, 255, 4095, 65535, 2**24 - 1)
_DRAWN_SAMPLES = 250_000


def eight_bits(samples: np.ndarray, most: int | None) -> np.ndarray:
    """Scale float32 `samples`, which are changed. `most` is the maximum of their integer type, if any."""
    step = math.ceil(math.sqrt(samples.size / _DRAWN_SAMPLES))
    drawn = samples[::step, ::step]
    if not (finite := drawn[np.isfinite(drawn)]).size:
        raise ValueError("its pixels are NaN or infinite, not numbers")
    dark, bright = map(float, np.quantile(finite, [0.01, 0.99]))
    white: float
    if most:
        bright = float(samples.max())
        white = next((min(each, most) for each in _WHITES if bright <= each), most)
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
        samples *= 256 / (white - black + 1) if most and white >= 255 else 255 / (white - black)
        samples += 0 if most else 0.5
    # NaN marks a pixel without data, which is shown white as transparency is.
    return np.nan_to_num(samples, copy=False, nan=255).clip(0, 255, out=samples).astype(np.uint8)
