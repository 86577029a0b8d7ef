"""From a photo's address to its bytes, and from its bytes to upright sRGB pixels."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from threading import Lock
from typing import BinaryIO

import pyarrow as pa
from PIL import Image
from pyarrow.fs import FileSystem

from storymine.vision.decoding.colour import in_srgb
from storymine.vision.decoding.directories import orientation
from storymine.vision.decoding.formats import read_raster
from storymine.vision.decoding.raster import Metadata, Raster, divisor_for

MAX_PIXELS = 250_000_000
MAX_BYTES = 2 * 2**30
_MAX_DECODER_BYTES = 1_000_000_000
_BUFFER_BYTES = 2**23
_TOO_LARGE = f"it has more than {MAX_PIXELS:,} pixels"
# The transposition that turns a photo upright, by EXIF orientation. Codes from 5 up swap width and height.
_TRANSPOSITIONS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# The threads of a process decode only one photo at a time that has more pixels than this.
_PARALLEL_PIXELS = 16_000_000
_LARGE_PHOTO_LOCK = Lock()

Contents = bytes | BinaryIO
"""A photo's bytes, or its open file, which need not fit in memory."""

# Pillow's own limit is below what a 200-megapixel phone takes.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


class UnreadablePhoto(Exception):
    """A photo could not be fetched or decoded. The message is the cause."""


@contextmanager
def open_uri(uri: str) -> Iterator[BinaryIO]:
    """The file at a local path, or at any URI that `pyarrow.fs` opens."""
    try:
        filesystem, path = FileSystem.from_uri(uri if "://" in uri else Path(uri).absolute().as_uri())
        with filesystem.open_input_file(path) as file:
            _require_small(size := file.size())
            # Each read from an object store is a request.
            yield io.BytesIO(file.read()) if size <= _BUFFER_BYTES else io.BufferedReader(file, _BUFFER_BYTES)
    except (OSError, pa.ArrowException) as error:
        raise UnreadablePhoto(str(error)) from error


def read_uri(uri: str) -> bytes:
    with open_uri(uri) as file:
        return file.read()


@contextmanager
def open_file(path: Path) -> Iterator[Contents]:
    _require_small(path.stat().st_size)
    with path.open("rb") as file:
        yield file if file.seekable() else file.read(MAX_BYTES)


def _require_small(size: int) -> None:
    if size > MAX_BYTES:
        raise UnreadablePhoto(f"it has more than {MAX_BYTES >> 30} GiB")


def content_hash(contents: Contents) -> str:
    return hashlib.file_digest(_rewound(contents), "sha256").hexdigest()  # type: ignore[call-overload]


def open_photo(contents: Contents, least_side: int | None = None) -> Image.Image:
    """Decode a photo to sRGB, upright by its EXIF tag, with any transparency over white.

    A very large photo is shrunk. With `least_side`, a JPEG is decoded at the smallest scale of 1/8, 1/4 and
    1/2 at which both sides still have that many pixels.
    """
    with _reading():
        # No variable holds the raster, so the decoder's copy of the pixels is freed before the transposition.
        photo, code = _decoded(read_raster(_rewound(contents)), least_side)
        return photo.transpose(_TRANSPOSITIONS[code]) if code in _TRANSPOSITIONS else photo


def checked_size(contents: Contents) -> tuple[int, int]:
    """Check that `open_photo` can decode the photo, and return its upright width and height."""
    with _reading():
        raster = read_raster(_rewound(contents))
        # A JPEG is then decoded at an eighth of its size, which still reads every byte.
        (width, height), (_, code) = raster.size, _decoded(raster, least_side=1)
        return (height, width) if code >= 5 else (width, height)


def pending_orientation(contents: Contents) -> int:
    """Return the EXIF orientation that `Image.open` leaves unapplied. Pillow applies a TIFF's by itself."""
    with _reading():
        raster = read_raster(_rewound(contents))
        return 1 if raster.kind.startswith("TIFF") else orientation(raster.metadata)


def read_header(contents: Contents) -> Raster:
    """A photo's size and metadata. No pixel is decoded."""
    with _reading():
        return read_raster(_rewound(contents))


def upright(image: Image.Image) -> Image.Image:
    """A copy of a PIL image as `open_photo` would give its file."""
    with _reading():
        metadata = Metadata.of(image)
        photo, code = in_srgb(image.copy(), metadata.icc_profile), orientation(metadata)
        return photo.transpose(_TRANSPOSITIONS[code]) if code in _TRANSPOSITIONS else photo


def _rewound(contents: Contents) -> BinaryIO:
    file = io.BytesIO(contents) if isinstance(contents, bytes) else contents
    file.seek(0)
    return file


def _decoded(raster: Raster, least_side: int | None) -> tuple[Image.Image, int]:
    """Return the pixels in sRGB but not yet upright, and their EXIF orientation."""
    pixels = raster.size[0] * raster.size[1]
    if pixels > MAX_PIXELS:
        raise UnreadablePhoto(_TOO_LARGE)
    if raster.memory > _MAX_DECODER_BYTES:
        raise UnreadablePhoto(
            f"decoding this {raster.kind} of {pixels / 1e6:.0f} megapixels takes {raster.memory / 1e9:.1f} "
            "GB of memory. Save it smaller, or as a baseline JPEG"
        )
    divisor = divisor_for(pixels)
    if least_side and raster.is_jpeg:
        divisor = max([divisor, *(each for each in (2, 4, 8) if min(raster.size) >= each * least_side)])
    streams = raster.is_jpeg and not raster.memory
    with _LARGE_PHOTO_LOCK if pixels > _PARALLEL_PIXELS * (divisor**2 if streams else 1) else nullcontext():
        return in_srgb(raster.decode(divisor), raster.metadata.icc_profile), orientation(raster.metadata)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        raise UnreadablePhoto(_TOO_LARGE) from error
    except Image.UnidentifiedImageError as error:  # its message holds a memory address
        raise UnreadablePhoto("cannot identify image file") from error
    # The decoders report damage with many kinds of exception.
    except Exception as error:
        raise UnreadablePhoto(" ".join(str(error).split()) or type(error).__name__) from error
