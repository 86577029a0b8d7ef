"""PNG. The decoder sees only the chunks that make pixels, so text of any size does no harm."""

import struct
import zlib
from contextlib import suppress
from functools import partial
from typing import BinaryIO

from PIL import Image
from PIL.PngImagePlugin import PngImageFile

from storymine.vision.decoding.raster import FULL_SIZE_PIXELS, Metadata, Raster, exif_file
from storymine.vision.decoding.spliced import file_size, read_at, spliced
from storymine.vision.decoding.streaming import loading, shrunk

_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_METADATA_CHUNKS = (b"eXIf", b"iCCP", b"tEXt", b"zTXt", b"iTXt")
_MAX_METADATA_BYTES = 2**23


def read_png(file: BinaryIO) -> Raster:
    metadata, pieces, start, end, name = Metadata(), [range(8)], 8, file_size(file), b""
    while start + 8 <= end and name != b"IEND":
        length, name = struct.unpack(">I4s", read_at(file, start, 8))
        stop = min(start + length + 12, end)
        if name in _PIXEL_CHUNKS:
            pieces.append(range(pieces.pop().start if pieces[-1].stop == start else start, stop))
        elif name in _METADATA_CHUNKS:
            with suppress(ValueError, IndexError, zlib.error):
                _read_metadata_chunk(metadata, name, file.read(min(length, _MAX_METADATA_BYTES)))
        start = stop
    view = spliced(file, pieces)
    image = PngImageFile(view)
    pixels = image.width * image.height
    if pixels <= FULL_SIZE_PIXELS:
        return Raster("PNG", image.size, metadata, lambda _: image)
    depth, colour_type, interlaced = struct.unpack(">BBxxB", read_at(view, 24, 5))
    if not interlaced:
        return Raster("PNG", image.size, metadata, lambda _: _streamed(view))
    # An interlaced image cannot be streamed. Pillow holds it in 8 bits a sample, except deep grey.
    pixel_bytes = 12 if (depth, colour_type) == (16, 0) else 1 if colour_type in (0, 3) else 4
    return Raster("interlaced PNG", image.size, metadata, lambda _: image, pixel_bytes * pixels)


def _streamed(file: BinaryIO) -> Image.Image:
    with loading("pngload", file, fail_on="error") as image:
        return shrunk(image)


def _read_metadata_chunk(metadata: Metadata, name: bytes, data: bytes) -> None:
    inflate = partial(zlib.decompressobj().decompress, max_length=_MAX_METADATA_BYTES)
    keyword, _, rest = data.partition(b"\0")
    if name == b"eXIf":
        metadata.exif = exif_file(data)
    elif name == b"iCCP":
        metadata.icc_profile = inflate(rest[1:])
    elif keyword in (b"XML:com.adobe.xmp", b"Raw profile type exif"):
        text = rest[2:].split(b"\0", 2)[2] if name == b"iTXt" else rest[name == b"zTXt" :]
        if name == b"zTXt" or (name == b"iTXt" and rest[0]):
            text = inflate(text)
        if keyword.startswith(b"XML"):
            metadata.xmp = text
        elif not file_size(metadata.exif):
            # ImageMagick writes three lines of heading, and then the bytes in hexadecimal.
            metadata.exif = exif_file(bytes.fromhex(text.split(b"\n", 3)[3].decode()))
