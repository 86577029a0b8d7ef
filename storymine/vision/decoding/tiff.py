"""TIFF, whose layout most cameras' RAW files borrow, with a thumbnail as their first image."""

import re
from contextlib import suppress
from typing import BinaryIO

from PIL import Image
from PIL.ExifTags import Base
from PIL.TiffImagePlugin import TiffImageFile

from storymine.vision.decoding.directories import Directory
from storymine.vision.decoding.raster import FULL_SIZE_PIXELS, Metadata, Raster
from storymine.vision.decoding.spliced import file_size, read_at, spliced
from storymine.vision.decoding.streaming import loading, shrunk

RAW = "it is a camera's RAW file. Export it from a photo editor as JPEG or TIFF"

# All that a decoder needs: size, samples, compression, strips or tiles, palette, JPEG's tables and YCbCr.
_PIXEL_TAGS = frozenset(
    {256, 257, 258, 259, 262, 266, 273, 277, 278, 279, 284, 292, 293, 317, 320, 322, 323, 324, 325, 332}
    | {338, 339, 347, *range(512, 522), *range(529, 533)}
)
_RGB, _PALETTE, _CMYK, _YCBCR, _LAB = 2, 3, 5, 6, 8
# A colour filter array, and DNG's linear raw.
_SENSOR_DATA = (32803, 34892)
# The RAW compression codes of Sony, Epson and Samsung, Nikon, Kodak and Pentax.
_MAKERS_COMPRESSIONS = (32767, 32769, 32770, 32772, 34713, 65000, 65535)
# Old JPEG, LZMA and Zstandard, which libvips' wheels leave out.
_PILLOW_COMPRESSIONS = (6, 34925, 50000)
_MAX_DIRECTORIES = 256
_MAX_PILLOW_BYTES = 2**28


def read_tiff(file: BinaryIO) -> Raster:
    directory = Directory(file)
    _require_photo_first(file, directory)
    number, view = directory.number, spliced(file, directory.as_only_image(_PIXEL_TAGS))
    size = width, height = number(Base.ImageWidth), number(Base.ImageLength)
    if not (pixels := width * height):
        raise ValueError("it is truncated or damaged, and its TIFF directory is lost")
    metadata = Metadata(file, directory.data(Base.XMLPacket), directory.data(Base.InterColorProfile))
    bits, compression = number(Base.BitsPerSample, 1), number(Base.Compression, 1)
    if bits > 32:
        raise ValueError(f"its samples have {bits} bits. Save it with 32 or fewer")
    photometric, planar = number(Base.PhotometricInterpretation), number(Base.PlanarConfiguration) == 2
    sample_bytes = number(Base.SamplesPerPixel, 1) * bits / 8

    # Pillow misreads unsigned 32-bit samples, and deep samples that lie in planes.
    plain = bits <= (8 if planar else 16) and number(Base.SampleFormat, 1) == 1
    small = pixels <= FULL_SIZE_PIXELS and file_size(file) <= _MAX_PILLOW_BYTES
    if (plain and small) or bits == 12 or compression in _PILLOW_COMPRESSIONS:
        # Pillow raises SyntaxError for a layout that it has no mode for.
        with suppress(SyntaxError):
            image = TiffImageFile(view)
            strip = min(height, number(Base.RowsPerStrip, height)) * width * sample_bytes
            memory = pixels * (12 if image.mode[0] in "IF" else 4) + strip + file_size(file)
            return Raster("TIFF of this compression", size, metadata, lambda _: image, memory * (not small))

    def decode(_: int) -> Image.Image:
        colours = {_RGB: 3, _PALETTE: 3, _YCBCR: 3, _CMYK: 4}.get(photometric, 1)
        has_alpha = colours < 4 and number(Base.ExtraSamples, default=2) != 0
        with loading("tiffload", view, fail_on="error", unlimited=True) as whole:
            if photometric == _LAB:
                return shrunk(whole.colourspace("srgb"))
            return shrunk(whole[: min(whole.bands, colours + has_alpha)])

    # libtiff holds one compressed strip. libvips decodes it by the row if it can, and tiles by rows of them.
    packed = max(directory.numbers(Base.StripByteCounts), default=0) if compression != 1 else 0
    by_row = not planar and photometric != _YCBCR
    rows = number(Base.TileLength) or (0 if by_row else number(Base.RowsPerStrip, height))
    memory = packed + 3 * min(rows, height) * width * sample_bytes
    return Raster("TIFF with strips or tiles this large", size, metadata, decode, memory)


def _require_photo_first(file: BinaryIO, first: Directory) -> None:
    """Refuse a camera's RAW file, and any other TIFF whose first image is only a preview."""
    found = [first]
    for directory in found:
        for offset in (*directory.numbers(Base.SubIFDs), directory.next_offset):
            if offset and len(found) < _MAX_DIRECTORIES and all(offset != each.offset for each in found):
                found.append(Directory(file, offset))
    # Canon's CR2 and Phase One's IIQ say what they are only in their headers.
    signed = re.match(rb"(?s)CR\x02\0|IIII.waR|MMMMRaw", read_at(file, 8, 8))
    if signed or any(map(_is_sensor_data, found)):
        raise ValueError(RAW)
    reduced, children = first.number(Base.NewSubfileType) & 1, first.numbers(Base.SubIFDs)
    larger = [each for each in found if each.number(Base.ImageWidth) > first.number(Base.ImageWidth)]
    if (reduced and (larger or Base.Make in first.entries)) or any(x.offset in children for x in larger):
        raise ValueError(
            "its first image is only a preview, as in a camera's RAW file. Export the photo as JPEG or TIFF"
        )


def _is_sensor_data(directory: Directory) -> bool:
    return (
        Base.DNGVersion in directory.entries
        or directory.number(Base.PhotometricInterpretation) in _SENSOR_DATA
        or directory.number(Base.Compression) in _MAKERS_COMPRESSIONS
    )
