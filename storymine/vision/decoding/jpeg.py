"""JPEG, which libjpeg can decode at a half, a quarter or an eighth of its size."""

from contextlib import suppress
from typing import BinaryIO

import pyvips
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from storymine.vision.decoding.raster import FULL_SIZE_PIXELS, Metadata, Raster
from storymine.vision.decoding.spliced import file_size, read_at, spliced
from storymine.vision.decoding.streaming import loading

_START_OF_SCAN, _END = b"\xff\xda", b"\xff\xd9"
_TRUNCATED = "it is truncated or damaged, and part of the picture is lost"


class _Jpeg(JpegImageFile):
    def getexif(self) -> Image.Exif:
        """Hide the EXIF data: Pillow reads the resolution from it on opening, and fails on a bad tag."""
        return Image.Exif()


def read_jpeg(file: BinaryIO) -> Raster:
    header = _Jpeg(file)
    header_end, size, pixels = file.tell(), file_size(file), header.width * header.height

    def decode(divisor: int) -> Image.Image:
        # A broken download may end in zeros, which decode too.
        if not any(read_at(file, max(0, size - 64), 64)) and _END not in read_at(file, header_end, -1):
            raise ValueError(_TRUNCATED)
        with suppress(OSError):
            image = _loaded(file, divisor)
            # libjpeg paints mid-grey whatever is missing before the end marker.
            corner = image.crop((image.width - 1, image.height - 1, *image.size)).tobytes()
            if set(corner) <= {127, 128} and "premature end" in _warning(file):
                raise ValueError(_TRUNCATED)
            return image
        # Perhaps only the end marker is missing.
        ended = spliced(file, [range(size - (read_at(file, size - 1, 1) == b"\xff")), _END])
        if _warning(ended):
            raise ValueError(_TRUNCATED)
        if header.info.get("progressive") and not _has_last_scan(ended, header_end, header.layers):
            raise ValueError(_TRUNCATED)
        return _loaded(ended, divisor)

    memory = 0.0
    if pixels > FULL_SIZE_PIXELS and _has_several_scans(file):
        # With several scans, libjpeg holds two bytes for every sample at any scale.
        blocks = [across * down for _, across, down, _ in header.layer]
        memory = 2 * pixels * sum(blocks) / max(blocks)
    kind = "progressive JPEG" if memory else "JPEG"
    return Raster(kind, header.size, Metadata.of(header), decode, memory, is_jpeg=True)


def _loaded(file: BinaryIO, divisor: int) -> Image.Image:
    file.seek(0)
    image = _Jpeg(file)
    image.draft(None, (max(1, image.width // divisor), max(1, image.height // divisor)))
    image.load()
    return image


def _has_several_scans(file: BinaryIO) -> bool:
    with loading("jpegload", file) as image:
        return bool(image.get("jpeg-multiscan"))


def _warning(file: BinaryIO) -> str:
    """Return libjpeg's first warning, or "".

    libjpeg only warns of a scan that ends early. Pillow drops its warnings, but libvips can stop at one.
    """
    try:
        with loading("jpegload", file, fail_on="warning") as image:
            image.avg()
    except pyvips.Error as error:
        return str(error)
    return ""


def _has_last_scan(file: BinaryIO, header_end: int, components: int) -> bool:
    """Whether a progressive JPEG gives the lowest bit of every coefficient. It may be cut between scans."""
    data, finished = read_at(file, 0, -1), set()
    start = data.rfind(_START_OF_SCAN, 0, header_end)
    # Within a scan, 0xFF is always followed by zero or a restart marker.
    while (start := data.find(_START_OF_SCAN, start) + 1) > 0:
        *selectors, first, last, bits = data[start + 4 : start + 7 + 2 * data[start + 3]]
        if not bits & 15:
            finished |= {(each, place) for each in selectors[::2] for place in range(first, last + 1)}
    return len(finished) == 64 * components
