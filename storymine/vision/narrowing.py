"""The horizontal pass of Pillow's bicubic resizing, with the same pixels in a fraction of the time.

Pillow uses no vector instructions, and shrinking a large photo takes it twice as long as decoding it.
"""

from functools import lru_cache

import numba
import numpy as np
from PIL import Image

_FRACTION_BITS = 22  # Pillow's weights are fixed-point numbers
_LANES, _BAND_ROWS, _LEAST_SHRINKING = 32, 16, 4


def narrowed(photo: Image.Image, width: int) -> Image.Image:
    """An RGB photo resized to `width` at its own height, if it is much wider, and else the photo itself.

    Resizing the result to that width and any height then gives what resizing the photo would.
    """
    # For a very tall photo, Pillow makes the vertical pass first.
    if photo.width < _LEAST_SHRINKING * width or photo.height > 100 * photo.width:
        return photo
    starts, weights = _kernels(photo.width, width)
    result = np.empty((photo.height, width, 3), np.uint8)
    for top in range(0, photo.height, _BAND_ROWS):  # a band stays in the processor's cache
        band = photo.crop((0, top, photo.width + _LANES, min(top + _BAND_ROWS, photo.height)))
        pixels = np.frombuffer(band.tobytes("raw", "RGBX"), "<u4").reshape(band.height, -1)
        _convolve(pixels, starts, weights, result[top : top + _BAND_ROWS])
    return Image.fromarray(result)


@lru_cache(maxsize=16)
def _kernels(source: int, target: int) -> tuple[np.ndarray, np.ndarray]:
    """Each output pixel's first source pixel [target] and weights [target, taps], padded with zeros."""
    scale = source / target
    centres = (np.arange(target)[:, None] + 0.5) * scale
    first, end = ((centres + reach * scale + 0.5).astype(np.int64).clip(0, source) for reach in (-2, 2))
    taps = -(-(end - first).max() // _LANES) * _LANES
    starts = np.minimum(first, source + _LANES - taps)
    places = starts + np.arange(taps)
    x = np.abs((places - centres + 0.5) * (1 / scale))
    cubic = np.where(x < 1, (1.5 * x - 2.5) * x * x + 1, (((x - 5) * x + 8) * x - 4) * -0.5)
    weights = np.where((first <= places) & (places < end) & (x < 2), cubic, 0)
    weights /= weights.cumsum(1)[:, -1:]
    return starts[:, 0], np.trunc(weights * 2**_FRACTION_BITS + np.copysign(0.5, weights)).astype(np.int32)


@numba.njit(cache=True)
def _convolve(pixels: np.ndarray, starts: np.ndarray, weights: np.ndarray, result: np.ndarray) -> None:
    """The sums are cut to 32 bits at every step, or numba would widen them and halve the lanes."""
    for row in range(len(pixels)):
        for column in range(len(starts)):
            source, own = pixels[row, starts[column] :], weights[column]
            red = green = blue = np.int32(1 << (_FRACTION_BITS - 1))
            for tap in range(len(own)):
                red = np.int32(red + (source[tap] & 255) * own[tap])
                green = np.int32(green + (source[tap] >> 8 & 255) * own[tap])
                blue = np.int32(blue + (source[tap] >> 16 & 255) * own[tap])
            for channel, total in enumerate((red, green, blue)):
                result[row, column, channel] = min(max(total >> _FRACTION_BITS, 0), 255)
