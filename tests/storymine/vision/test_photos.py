import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import pyvips
from PIL import Image, ImageCms, ImageOps
from PIL.PngImagePlugin import PngInfo

from storymine.vision.decoding import formats, jpeg, png, raster, tiff
from storymine.vision.photos import UnreadablePhoto, checked_size, open_photo, open_uri, read_uri

CASES = Path(__file__).parents[2] / "cases"
NOISE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), dtype=np.uint8)


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def pixels(contents, least_side=None):
    """As `tell` and `features` read them, once `ingest` has accepted the photo."""
    assert checked_size(contents) == open_photo(contents).size
    return np.asarray(open_photo(contents, least_side), int)


def assert_refused(contents, cause):
    for read in (checked_size, open_photo):
        with pytest.raises(UnreadablePhoto, match=cause):
            read(contents)


def sideways(code=6):
    exif = Image.Exif()
    exif[0x0112] = code
    return exif.tobytes()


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


def test_a_file_larger_than_the_buffer_is_decoded_from_its_uri(tmp_path):
    Image.new("RGB", (2000, 1500), (200, 30, 60)).save(tmp_path / "large.tif")
    with open_uri(str(tmp_path / "large.tif")) as file:
        assert open_photo(file).getcolors() == [(3_000_000, (200, 30, 60))]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("code", range(1, 9))
def test_an_srgb_photo_has_exactly_the_pixels_that_pillow_gives(kind, code):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    contents = saved(Image.fromarray(NOISE), kind, exif=sideways(code), icc_profile=srgb)
    assert (pixels(contents) == ImageOps.exif_transpose(Image.open(io.BytesIO(contents)))).all()


def test_a_jpeg_is_reduced_only_as_far_as_leaves_the_least_side():
    contents = saved(Image.fromarray(NOISE), "JPEG")
    assert [open_photo(contents, side).height for side in (6, 7, 24, 25)] == [6, 12, 24, 48]


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(
    ("kind", "black", "white"),
    [
        *[("f4", 0, white) for white in (1, 255, 65535)],
        *[("i4", 0, white) for white in (255, 65535, 2**31 - 1)],
        ("f4", -1, 1),
        ("f4", 0, 0.001),
        ("i2", -32768, 32767),
        ("u4", 0, 2**32 - 1),
    ],
)
def test_a_deep_tiff_looks_like_its_8_bit_twin(kind, black, white, channels):
    twin = NOISE[..., :channels]
    image = pyvips.Image.new_from_array((black + twin / 255 * (white - black)).round(9).astype(kind))
    contents = image.copy(interpretation="srgb" if channels == 3 else "b-w").tiffsave_buffer()
    assert abs(pixels(contents) - twin).max() <= 4


def test_a_highlight_or_a_missing_value_does_not_darken_a_float_tiff():
    samples = np.full((40, 40), 0.5, np.float32)
    samples[0, :2] = 900, np.nan
    assert pixels(saved(Image.fromarray(samples), "TIFF"))[0, :3, 0].tolist() == [255, 255, 128]
    assert_refused(saved(Image.fromarray(samples * np.nan), "TIFF"), "NaN")


def test_a_64_bit_tiff_is_refused_with_the_cure():
    assert_refused(pyvips.Image.new_from_array(NOISE / 255).tiffsave_buffer(), "64 bits. Save it with 32")


def test_12_bit_values_in_a_16_bit_file_are_not_black():
    assert pixels(saved(Image.new("I;16", (8, 8), 2048), "PNG"))[0, 0, 0] == 128


def adobe_rgb():
    """A minimal profile, from the D50 primaries and the gamma in Adobe's specification."""

    def xyz(*values):
        return b"XYZ \0\0\0\0" + struct.pack(">3i", *(round(value * 65536) for value in values))

    tags = {
        b"rXYZ": xyz(0.60974, 0.31111, 0.01947),
        b"gXYZ": xyz(0.20528, 0.62567, 0.06087),
        b"bXYZ": xyz(0.14919, 0.06322, 0.74457),
    } | dict.fromkeys([b"rTRC", b"gTRC", b"bTRC"], b"curv" + struct.pack(">4xIH6x", 1, 563))
    table = b"".join(struct.pack(">4sII", name, 204 + 20 * n, 20) for n, name in enumerate(tags))
    header = struct.pack(">I4xI12s12x4s88xI", 324, 0x02100000, b"mntrRGB XYZ ", b"acsp", len(tags))
    return header + table + b"".join(tags.values())


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
@pytest.mark.parametrize(
    ("profile", "stored"),
    # sRGB's red in each space, as CSS Color 4's conversions give it.
    [(pyvips.Image.profile_load("p3"), (234, 51, 35)), (adobe_rgb(), (219, 0, 0))],
    ids=["Display P3", "Adobe RGB"],
)
def test_a_wide_gamut_photo_is_converted_to_srgb(kind, profile, stored):
    contents = saved(Image.new("RGB", (32, 16), stored), kind, icc_profile=profile, quality=100)
    assert pixels(contents)[5, 5] == pytest.approx((255, 0, 0), abs=8)


def test_a_heic_that_names_display_p3_without_a_profile_is_converted():
    tags = {"color_primaries": 12, "transfer_characteristics": 13, "matrix_coefficients": 6}
    contents = saved(Image.new("RGB", (32, 16), (234, 51, 35)), "HEIF", quality=100, **tags)
    assert pixels(contents)[5, 5] == pytest.approx((255, 0, 0), abs=8)


@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_a_cmyk_photo_is_converted_by_its_profile(suffix):
    colour = pyvips.Image.black(32, 16).new_from_image([90, 140, 110]).copy(interpretation="srgb")
    contents = colour.icc_transform("cmyk", input_profile="srgb").write_to_buffer(suffix)
    assert pixels(contents)[5, 5] == pytest.approx((90, 140, 110), abs=8)
    assert Image.open(io.BytesIO(contents)).convert("RGB").getpixel((5, 5))[1] != pytest.approx(140, abs=8)


def test_a_broken_profile_is_ignored():
    assert (pixels(saved(Image.fromarray(NOISE), "PNG", icc_profile=b"nonsense")) == NOISE).all()


def with_thumbnail(first, child):
    """A TIFF whose first image is 2 by 2, with a larger one in a SubIFD. Each has the given tags too."""

    def directory(side, tags):
        plain = {256: side, 257: side, 258: 8, 259: 1, 262: 1, 273: 512, 277: 1, 278: side, 279: side**2}
        entries = [struct.pack("<HHII", tag, 4, 1, value) for tag, value in sorted((plain | tags).items())]
        return (struct.pack("<H", len(entries)) + b"".join(entries)).ljust(252, b"\0")

    return b"II*\0\x08\0\0\0" + directory(2, {330: 260} | first) + directory(16, child) + bytes(256)


@pytest.mark.parametrize(
    "contents",
    [
        with_thumbnail({254: 1, 50706: 0x0401}, {262: 34892}),
        with_thumbnail({254: 1}, {262: 32803, 259: 34713}),
        with_thumbnail({}, {}),
        b"II*\0\x10\0\0\0CR\x02\0" + bytes(64),
        b"\0\0\0\x18ftypcrx \0\0\0\x01crx isom",
        b"FUJIFILMCCD-RAW 0201",
    ],
    ids=["DNG", "NEF", "unknown maker", "CR2", "CR3", "RAF"],
)
def test_a_raw_file_is_refused_and_not_read_as_its_thumbnail(contents):
    assert_refused(contents, "RAW file. Export")


def test_a_tiff_of_several_pages_gives_the_first():
    pages = {"save_all": True, "append_images": [Image.new("RGB", (640, 480))]}
    assert (pixels(saved(Image.fromarray(NOISE), "TIFF", **pages)) == NOISE).all()


def test_an_odd_exif_tag_changes_nothing():
    odd, sound = ((CASES / "odd-exif-tag/photos" / name).read_bytes() for name in ("odd.jpg", "sound.jpg"))
    assert (pixels(odd) == pixels(sound)).all()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(
    "damaged", [(0x010F, 2, 5000, 9999), (0x011A, 2, 2, 0x41), (0x8769, 4, 1, 2**31), (0x0100, 99, 1, 0)]
)
def test_a_damaged_exif_tag_does_not_hide_the_orientation(kind, damaged):
    tags = b"".join(struct.pack("<HHII", *tag) for tag in (damaged, (0x0112, 3, 1, 6), (0x0128, 3, 1, 2)))
    exif = b"Exif\0\0II*\0\x08\0\0\0\x03\0" + tags + bytes(4)
    assert pixels(saved(Image.fromarray(NOISE), kind, exif=exif)).shape == (64, 48, 3)


def test_the_case_of_a_jpeg_without_its_end_marker_is_read():
    contents = (CASES / "jpeg-no-end-marker/photo.jpg").read_bytes()
    assert (pixels(contents) == Image.open(io.BytesIO(contents + b"\xff\xd9"))).all()


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lose_its_end_marker_but_nothing_more(progressive):
    whole = saved(Image.fromarray(NOISE), "JPEG", progressive=progressive)
    assert (pixels(whole[:-2]) == pixels(whole)).all()
    assert (pixels(whole[:-1]) == pixels(whole)).all()
    for end in (-3, -4, -20, -300, whole.rindex(b"\xff\xc4") if progressive else -900):
        assert_refused(whole[:end], "truncated")
    assert_refused(whole[:-600] + bytes(600), "truncated")


def test_a_cut_jpeg_is_refused_although_it_has_an_end_marker():
    assert_refused(saved(Image.fromarray(NOISE), "JPEG")[:-900] + b"\xff\xd9", "truncated")
    assert pixels(saved(Image.new("RGB", (32, 32), (128, 128, 128)), "JPEG"))[-1, -1, 0] == 128


def test_the_case_of_a_png_with_large_metadata_is_read():
    assert pixels((CASES / "png-large-metadata/photos/edited.png").read_bytes()).any()


def test_a_png_keeps_its_orientation_beside_text_of_any_size():
    info = PngInfo()
    info.add(b"zTXt", b"history\0\0" + zlib.compress(bytes(2**27), 1))
    info.add_itxt("XML:com.adobe.xmp", 'tiff:Orientation="6"' + " " * 2**21, zip=True)
    assert (pixels(saved(Image.fromarray(NOISE), "PNG", pnginfo=info)) == np.rot90(NOISE, -1)).all()


@pytest.fixture
def low_threshold(monkeypatch):
    """A photo of 128 by 64 pixels is then decoded as a very large one is."""
    for module in (formats, jpeg, png, raster, tiff):
        monkeypatch.setattr(module, "FULL_SIZE_PIXELS", 4000)
    monkeypatch.setattr(raster, "_SHRUNK_PIXELS", 2048)


@pytest.mark.usefixtures("low_threshold")
@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        *[(kind, "RGBA") for kind in ("PNG", "WEBP", "TIFF", "HEIF", "AVIF", "GIF")],
        *[(kind, "RGB") for kind in ("JPEG", "BMP")],
        ("PNG", "P"),
        ("TIFF", "CMYK"),
    ],
)
def test_a_very_large_photo_is_shrunk_but_listed_with_its_own_size(kind, mode):
    image = Image.new("RGBA", (128, 64), (255, 255, 255) if mode in ("RGB", "CMYK") else (0, 0, 0, 0))
    image.paste((200, 30, 60), (0, 0, 64, 64))
    turned = kind not in ("GIF", "BMP")
    contents = saved(image.convert(mode), kind, exif=sideways())
    photo = open_photo(contents)
    assert (checked_size(contents), photo.size) == (
        ((64, 128), (32, 64)) if turned else ((128, 64), (64, 32))
    )
    assert photo.getpixel((4, 4)) == pytest.approx((200, 30, 60), abs=6)
    assert photo.getpixel((photo.width - 4, photo.height - 4)) == pytest.approx((255, 255, 255), abs=6)


@pytest.mark.usefixtures("low_threshold")
@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP", "JPEG", "BMP"])
def test_a_very_large_photo_that_is_cut_is_refused(kind):
    assert_refused(saved(Image.fromarray(np.tile(NOISE, (2, 2, 1))), kind)[:-500], None)


def test_a_photo_whose_decoder_would_take_too_much_memory_is_refused():
    contents = bytearray(saved(Image.fromarray(NOISE), "JPEG", progressive=True, subsampling=0))
    struct.pack_into(">HH", contents, contents.index(b"\xff\xc2") + 5, 15_000, 16_000)
    assert_refused(bytes(contents), "progressive JPEG of 240 megapixels takes 1.4 GB")
