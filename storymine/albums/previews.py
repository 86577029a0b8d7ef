"""Cheap measures of a photo, which come before any network: its layout, its colours and its sharpness."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import numpy as np
from PIL import Image, ImageFilter

from storymine.albums.album import Photo, PhotoError

_Result = TypeVar("_Result")
_SIDE, _LAYOUT_SIDE, _MAX_THREADS = 320, 32, 8
# Two frames of a burst may be shifted by this many pixels of the layout, an eighth of the photo.
_MOST_SHIFT = 4
_SAME_LAYOUT, _SAME_COLOURS, _LEAST_CONTRAST = 0.86, 0.85, 3


class Preview(NamedTuple):
    layout: np.ndarray
    """uint8 [32, 32], in grey."""
    colours: np.ndarray
    """The square roots of a colour histogram, so that a dot product is the Bhattacharyya coefficient."""
    sharpness: float
    """Fine detail over coarse detail: about 0.35 for a sharp photo, and under 0.15 for a blurred one."""

    @property
    def is_blank(self) -> bool:
        return bool(self.layout.std() < _LEAST_CONTRAST)


def preview(photo: Photo) -> Preview:
    small = photo.decode(_SIDE).resize((_SIDE, _SIDE), Image.Resampling.BILINEAR, reducing_gap=2)
    grey = small.convert("L")
    pixels, smooth, smoother = (
        np.asarray(grey.filter(ImageFilter.GaussianBlur(x)), np.float32) for x in (0, 1, 4)
    )
    # Rounding to whole grey levels alone gives some fine detail, which the 1 outweighs.
    sharpness = (pixels - smooth).std() / (1 + (pixels - smoother).std())
    levels = np.asarray(small.reduce(4)) // 43
    counts = np.bincount((levels @ np.array([36, 6, 1])).ravel(), minlength=216)
    layout = np.asarray(grey.resize((_LAYOUT_SIDE, _LAYOUT_SIDE), Image.Resampling.BICUBIC))
    return Preview(layout, np.sqrt(counts / counts.sum()).astype(np.float16), float(sharpness))


def look_alike(one: Preview, other: Preview, slack: float = 0) -> bool:
    """Whether two photos show the same frame, apart from a small shift, blur or change of exposure."""
    if one.colours.astype(float) @ other.colours < _SAME_COLOURS - slack:
        return False
    if one.is_blank or other.is_blank:
        return one.is_blank and other.is_blank
    middle = one.layout[_MOST_SHIFT:-_MOST_SHIFT, _MOST_SHIFT:-_MOST_SHIFT]
    windows = np.lib.stride_tricks.sliding_window_view(other.layout, middle.shape).reshape(-1, middle.size)
    return bool((standardised(windows) @ standardised(middle.ravel())).max() >= _SAME_LAYOUT - slack)


def standardised(rows: np.ndarray) -> np.ndarray:
    """Rows whose dot products are their correlations."""
    centred = rows - rows.mean(-1, keepdims=True, dtype=np.float32)
    return centred / np.linalg.norm(centred, axis=-1, keepdims=True).clip(1e-6)


def of_each(measure: Callable[[Photo], _Result], photos: Sequence[Photo]) -> list[_Result | PhotoError]:
    """Measure photos in several threads. A photo that cannot be read gives its error."""

    def tried(photo: Photo) -> _Result | PhotoError:
        try:
            return measure(photo)
        except PhotoError as error:
            return PhotoError(*error.args)  # without the traceback, which holds the decoder's memory

    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS))
    try:
        return list(pool.map(tried, photos))
    finally:
        pool.shutdown(cancel_futures=True)  # Ctrl-C must not wait for the whole queue
