import io
import struct

import numpy as np
import pytest
from PIL import Image

from storymine.vision.photos import UnreadablePhoto, checked_size, open_photo, read_uri


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("image", "kind", "colour"),
    [
        *[
            (Image.new("RGB", (32, 16), (200, 30, 60)), kind, (200, 30, 60))
            for kind in ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "GIF", "BMP", "TIFF")
        ],
        (Image.new("L", (32, 16), 90), "JPEG", (90, 90, 90)),
        (Image.new("CMYK", (32, 16), (0, 255, 255, 0)), "JPEG", (255, 0, 0)),
        (Image.new("I;16", (32, 16), 0x8000), "PNG", (128, 128, 128)),
        (Image.new("RGBA", (32, 16), (0, 0, 0, 0)), "PNG", (255, 255, 255)),
    ],
)
def test_every_format_and_mode_gives_its_colour_in_rgb(image, kind, colour):
    contents = saved(image, kind)
    photo = open_photo(contents)
    assert photo.mode == "RGB"
    assert photo.size == checked_size(contents) == (32, 16)
    assert photo.getpixel((5, 5)) == pytest.approx(colour, abs=4)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF"])
def test_a_sideways_photo_is_turned_upright(kind):
    image = Image.new("RGB", (64, 32), "black")
    image.paste("white", (0, 0, 32, 32))
    exif = Image.Exif()
    exif[0x0112] = 6  # the stored left side is the top
    contents = saved(image, kind, exif=exif.tobytes())
    photo = open_photo(contents)
    assert photo.size == checked_size(contents) == (32, 64)
    assert photo.getpixel((16, 8))[0] > 240 > 15 > photo.getpixel((16, 56))[0]


@pytest.mark.parametrize("read", [open_photo, checked_size])
def test_damage_is_refused_with_its_cause(read):
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 255, (64, 64, 3), dtype=np.uint8))
    huge = bytearray(saved(noise, "BMP"))
    huge[18:26] = struct.pack("<ii", 30_000, 30_000)
    for contents, cause in [
        (saved(noise, "JPEG")[:-300], "truncated"),
        (b"<html>gone</html>", "not a JPEG"),
        (b"", "empty"),
        (bytes(huge), "250,000,000 pixels"),
    ]:
        with pytest.raises(UnreadablePhoto, match=cause):
            read(contents)


def test_paths_and_uris_with_odd_characters_are_read(tmp_path):
    path = tmp_path / "día 1 #2 100%.gz"
    path.write_bytes(b"abc")
    assert read_uri(path.as_uri()) == read_uri(str(path)) == b"abc"
    with pytest.raises(UnreadablePhoto):
        read_uri(str(tmp_path / "absent.jpg"))
