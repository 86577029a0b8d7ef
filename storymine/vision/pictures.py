"""Small copies of photos, for pages and for a writer by URL."""

import io
from typing import NamedTuple

from PIL import Image


class Picture(NamedTuple):
    """A photo as a JPEG, so that the hundreds of an album fit in memory."""

    jpeg: bytes
    width: int
    height: int

    @classmethod
    def of(cls, photo: Image.Image, side: int = 1024) -> "Picture":
        jpeg = small_jpeg(photo, side, quality=75)
        return cls(jpeg, *Image.open(io.BytesIO(jpeg)).size)


def small_jpeg(photo: Image.Image, side: int, quality: int) -> bytes:
    """Encode a copy of a photo, at most `side` pixels wide and high, without its metadata."""
    copy = photo.convert("RGB")
    copy.thumbnail((side, side), Image.Resampling.LANCZOS)
    copy.info.clear()  # Pillow would copy the photo's comment
    copy.save(file := io.BytesIO(), "JPEG", quality=quality, optimize=True)
    return file.getvalue()
