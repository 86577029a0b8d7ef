"""Decoding with libvips, which shrinks a photo a few rows at a time and reads samples of any depth."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
import pyvips
from PIL import Image

from storymine.vision.decoding.depth import eight_bits
from storymine.vision.decoding.raster import divisor_for

_MAXIMA = {"char": 2**7 - 1, "ushort": 2**16 - 1, "short": 2**15 - 1, "uint": 2**32 - 1, "int": 2**31 - 1}
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}

# The cache would keep each photo's decoder after the photo is read, and each thread has its own buffers.
pyvips.cache_set_max(0)
pyvips.concurrency_set(1)
# libvips' warnings do not name the photo, and those that matter are raised as errors.
logging.getLogger("pyvips").setLevel(logging.ERROR)


@contextmanager
def loading(loader: str, file: BinaryIO, **options: Any) -> Iterator[pyvips.Image]:
    """Open the photo with a libvips loader, without decoding it yet. Its rows can be read once, from the top.

    They must be read inside the block: pyvips does not keep the source's callbacks alive for the image.
    """
    file.seek(0)
    source = pyvips.SourceCustom()
    source.on_read(file.read)
    source.on_seek(file.seek)
    yield getattr(pyvips.Image, f"{loader}_source")(source, access="sequential", **options)


def shrunk(image: pyvips.Image) -> Image.Image:
    """Decode `image` to 8 bits a sample, shrinking it if it is very large."""
    mode = "CMYK" if image.interpretation == "cmyk" else _MODES[image.bands]
    deep, type_max = image.format != "uchar", _MAXIMA.get(image.format)
    # A deep sample is held as a float, which takes as much memory as a whole 8-bit pixel.
    divisor = divisor_for(image.width * image.height * (image.bands if deep else 1))
    if divisor > 1:
        image = image.shrinkv(divisor, ceil=True).shrinkh(divisor, ceil=True)
    if deep:
        samples = image.cast("float").numpy().reshape(image.height, image.width, image.bands)
        parts = np.split(samples, [-1], axis=2) if mode.endswith("A") else [samples]
        data = np.concatenate([eight_bits(part, type_max) for part in parts], axis=2).data
    else:
        data = image.write_to_memory()
    return Image.frombytes(mode, (image.width, image.height), data)
