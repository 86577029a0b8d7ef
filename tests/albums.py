"""Drawn photos with times, for tests of albums."""

from datetime import datetime, timedelta

import numpy as np
from PIL import ExifTags, Image, ImageDraw, ImageFilter

START = datetime(2024, 6, 1, 9)


def scene(seed, hue=None, shift=0, blur=0):
    """Random rectangles, in one `hue` from 0 to 255 if that is given."""
    random, picture = np.random.default_rng(seed), Image.new("HSV", (340, 260))
    for size in np.geomspace(500, 8, 80):
        left, top = random.uniform(-size / 2, (340 - size / 2, 260 - size / 2))
        colour = (int(random.integers(256)) if hue is None else hue, *map(int, random.integers(60, 256, 2)))
        ImageDraw.Draw(picture).rectangle((left, top, left + size, top + size), colour)
    return (
        picture.convert("RGB")
        .crop((shift, shift, 320 + shift, 240 + shift))
        .filter(ImageFilter.GaussianBlur(blur))
    )


def save(path, picture=None, minutes=None, **tags):
    """`minutes` after START sets the time taken. `tags` are further EXIF tags by name."""
    if minutes is not None:
        tags["DateTimeOriginal"] = f"{START + timedelta(minutes=minutes):%Y:%m:%d %H:%M:%S}"
    exif = Image.Exif()
    if "DateTime" in tags:
        exif[ExifTags.Base.DateTime] = tags.pop("DateTime")
    exif[ExifTags.IFD.Exif] = {ExifTags.Base[name]: value for name, value in tags.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    (picture or scene(0)).save(path, exif=exif.tobytes())
    return path


def trip(folder, dated=True):
    """Three outings of six scenes. Each scene is a burst of three, of which the first is blurred."""
    for number in range(54):
        outing, shot, frame = number // 18, number // 3, number % 3
        picture = scene(shot, 85 * outing, 6 * frame, 0 if frame else 3)
        minutes = 600 * outing + 4 * shot + frame / 30
        save(folder / f"{number:02}.jpg", picture, minutes if dated else None)
    return folder
