"""Detecting a file's format from its first bytes, and the readers for WebP, GIF and BMP."""

import io
import re
from collections.abc import Callable
from typing import BinaryIO

from PIL import Image
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.WebPImagePlugin import WebPImageFile

from storymine.vision.decoding.heif import read_avif, read_heic
from storymine.vision.decoding.jpeg import read_jpeg
from storymine.vision.decoding.png import read_png
from storymine.vision.decoding.raster import FULL_SIZE_PIXELS, Metadata, Raster
from storymine.vision.decoding.spliced import read_at, read_whole
from storymine.vision.decoding.streaming import loading, shrunk
from storymine.vision.decoding.tiff import RAW, read_tiff

# Fujifilm, Canon's CR3 and CRW, Olympus, Panasonic, Sigma and Minolta. The other makers use TIFF's header.
_RAW_SIGNATURE = rb"FUJIFILM|....ftypcrx |II....HEAPCCDR|IIR[OS]|MMOR|IIU\0|FOVb|\0MRM"


def read_raster(file: BinaryIO) -> Raster:
    """Read a photo's header. `file` must stay open until its pixels are decoded."""
    if not (head := read_at(file, 0, 64)):
        raise ValueError("the file is empty")
    if re.match(_RAW_SIGNATURE, head, re.DOTALL):
        raise ValueError(RAW)
    for signature, read in _READERS.items():
        if re.match(signature, head, re.DOTALL):
            file.seek(0)
            return read(file)
    raise ValueError("it is not a JPEG, PNG, WebP, HEIC, AVIF, GIF, BMP or TIFF image")


def _read_webp(file: BinaryIO) -> Raster:
    data = read_whole(file)
    image = WebPImageFile(io.BytesIO(data))
    size, metadata, pixels = image.size, Metadata.of(image), image.width * image.height
    # Pillow holds four copies of a WebP.
    if 2 * pixels <= FULL_SIZE_PIXELS:
        return Raster("WebP", size, metadata, lambda _: image)

    def decode(divisor: int) -> Image.Image:
        with loading("webpload", file, scale=1 / divisor, fail_on="truncated") as scaled:
            return shrunk(scaled)

    # libwebp shrinks lossy colour as it goes, but holds the whole of a lossless image or an alpha channel.
    start = 12
    while data[start : start + 4] in (b"VP8X", b"ICCP"):
        start += 8 + (int.from_bytes(data[start + 4 : start + 8], "little") + 1 & ~1)
    bytes_per_pixel = {b"VP8 ": 0, b"VP8L": 4}.get(data[start : start + 4], 5)
    return Raster("lossless, transparent or animated WebP", size, metadata, decode, bytes_per_pixel * pixels)


def _read_gif(file: BinaryIO) -> Raster:
    image = GifImageFile(file)
    return Raster("GIF", image.size, Metadata(), lambda _: image, 2 * image.width * image.height)


def _read_bmp(file: BinaryIO) -> Raster:
    image = BmpImageFile(file)
    return Raster("BMP", image.size, Metadata(), lambda _: image, 4 * image.width * image.height)


_READERS: dict[bytes, Callable[[BinaryIO], Raster]] = {
    rb"\xff\xd8\xff": read_jpeg,
    rb"\x89PNG\r\n\x1a\n": read_png,
    rb"RIFF....WEBP": _read_webp,
    rb"....ftyp(....)*avi[fs]": read_avif,
    rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)": read_heic,
    rb"GIF8[79]a": _read_gif,
    rb"BM": _read_bmp,
    rb"II[*+]\0|MM\0[*+]": read_tiff,
}
