"""From a photo's own mode and colour space to sRGB, which is what the networks were trained on."""

import io
from functools import lru_cache
from itertools import product
from math import ceil

import numpy as np
from PIL import Image, ImageCms

from storymine.vision.decoding.depth import eight_bits
from storymine.vision.decoding.raster import divisor_for

# The many sRGB profiles differ from one another by rounding.
_SRGB_TOLERANCE = 2
_BAND_PIXELS = 1_000_000


def in_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    """Convert to sRGB with any transparency over white, and shrink a large image that its decoder did not."""
    if image.mode.startswith(("I", "F")):
        type_max = {"F": None, "I": 2**31 - 1}.get(image.mode, 2**16 - 1)
        image = Image.fromarray(eight_bits(np.array(image, np.float32), type_max))
    (width, height), transparent = image.size, image.has_transparency_data
    mode = "CMYK" if image.mode == "CMYK" else "L" if image.mode in ("1", "L", "LA") else "RGB"
    transform, divisor = _transform(profile, mode), divisor_for(width * height)
    image.load()
    if image.mode == "RGB" and not transparent and not transform and divisor == 1:
        return image
    # Each conversion makes a copy, so they are made a band of rows at a time.
    result = Image.new("RGB", (ceil(width / divisor), ceil(height / divisor)))
    rows = divisor * ceil(_BAND_PIXELS / width / divisor)
    for top in range(0, height, rows):
        band = image.crop((0, top, width, min(top + rows, height)))
        if transparent:
            band = Image.alpha_composite(Image.new("RGBA", band.size, "white"), band.convert("RGBA"))
        band = band.convert(mode).reduce(divisor)
        result.paste(transform.apply(band) if transform else band.convert("RGB"), (0, top // divisor))
    return result


@lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Build the transform from an ICC profile to sRGB, or return None if the profile is sRGB already.

    A profile that is broken or of another mode also gives None, since viewers ignore it too.
    """
    if not profile:
        return None
    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return None
    levels = range(256) if mode == "L" else (0, 16, 64, 128, 192, 240)
    colours = list(product(levels, repeat=len(mode)))
    probe = Image.frombytes(mode, (len(colours), 1), np.array(colours, np.uint8).tobytes())
    change = np.asarray(transform.apply(probe), int) - np.asarray(probe.convert("RGB"))
    return transform if abs(change).max() > _SRGB_TOLERANCE else None
