"""What each format's reader returns: a photo's header, and a function that decodes its pixels."""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import BinaryIO

from PIL import Image

FULL_SIZE_PIXELS = 52_000_000
"""A photo with more pixels is shrunk while it is decoded."""
_SHRUNK_PIXELS = 16_000_000


@dataclass
class Metadata:
    exif: BinaryIO = field(default_factory=io.BytesIO)
    """The EXIF data, in TIFF's layout."""
    xmp: bytes = b""
    icc_profile: bytes = b""

    @classmethod
    def of(cls, image: Image.Image) -> "Metadata":
        exif, xmp, icc_profile = (image.info.get(key) or b"" for key in ("exif", "xmp", "icc_profile"))
        return cls(exif_file(exif), xmp, icc_profile)


@dataclass
class Raster:
    kind: str
    """The format for error messages, with any property of the file that decides its memory use."""
    size: tuple[int, int]
    metadata: Metadata
    decode: Callable[[int], Image.Image]
    """Called once, with a divisor of 1, 2, 4 or 8 for both sides. A decoder that cannot shrink ignores it."""
    memory: float = 0
    """The bytes that the decoder holds however much it shrinks. It is 0 if the decoder streams."""
    is_jpeg: bool = False


def exif_file(exif: bytes) -> BinaryIO:
    return io.BytesIO(re.sub(rb"\A(Exif\0\0)+", b"", exif))


def divisor_for(pixels: int) -> int:
    """Return the number that both sides of a photo with this many pixels are divided by."""
    if pixels <= FULL_SIZE_PIXELS:
        return 1
    return next((each for each in (2, 4) if pixels <= _SHRUNK_PIXELS * each**2), 8)
