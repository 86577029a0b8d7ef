"""HEIC and AVIF, which share the HEIF container. Their decoders hold a whole image."""

import io
import re
from typing import BinaryIO

import pillow_heif
import pyvips
from PIL import Image
from PIL.AvifImagePlugin import AvifImageFile

from storymine.vision.decoding.raster import Metadata, Raster
from storymine.vision.decoding.spliced import read_whole
from storymine.vision.decoding.streaming import shrunk

_HEADER_BYTES = 2**16
# A colour box whose primaries are 12 in ITU-T H.273. Some phones write it in place of an ICC profile.
_DISPLAY_P3 = b"colrnclx\0\x0c"

pillow_heif.register_heif_opener()


def read_heic(file: BinaryIO) -> Raster:
    """Read a HEIC header.

    libheif turns the pixels upright, and pillow-heif resets the orientation to match.
    """
    data = read_whole(file)
    image = Image.open(io.BytesIO(data), formats=["HEIF"])

    def decode(divisor: int) -> Image.Image:
        if divisor == 1:
            image.load()
            return image
        whole = pillow_heif.open_heif(io.BytesIO(data))
        return shrunk(pyvips.Image.new_from_memory(whole.data, *whole.size, len(whole.mode), "uchar"))

    planes = {420: 1.5, 422: 2}.get(image.info.get("chroma", 444), 3) + image.has_transparency_data
    pixel_bytes = (planes + len(image.getbands())) * (2 if image.info["bit_depth"] > 8 else 1)
    return Raster(
        "HEIC", image.size, _metadata(image, data), decode, pixel_bytes * image.width * image.height
    )


def read_avif(file: BinaryIO) -> Raster:
    data = read_whole(file)
    image = AvifImageFile(io.BytesIO(data))
    # Pillow does not report the depth and subsampling. The first box of this kind is the main image's.
    coding = re.search(rb"(?s)av1C\x81.(.)", data[:_HEADER_BYTES])
    flags = coding[1][0] if coding else 0
    planes = (1.5 if flags & 0x04 else 3) + image.has_transparency_data
    pixel_bytes = 4 + len(image.getbands()) + planes * (2 if flags & 0x40 else 1)
    memory = pixel_bytes * image.width * image.height
    return Raster("AVIF", image.size, _metadata(image, data), lambda _: image, memory)


def _metadata(image: Image.Image, data: bytes) -> Metadata:
    metadata = Metadata.of(image)
    if not metadata.icc_profile and _DISPLAY_P3 in data[:_HEADER_BYTES]:
        metadata.icc_profile = pyvips.Image.profile_load("p3")
    return metadata
