"""When photos were taken, on one clock, from EXIF, Google Takeout's sidecars or the files' names."""

import json
import re
from bisect import bisect
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO, NamedTuple

from PIL import Image
from PIL.ExifTags import IFD, Base

from storymine.albums.album import Photo, PhotoError
from storymine.albums.names import unedited
from storymine.vision.decoding.directories import Directory
from storymine.vision.decoding.raster import Metadata
from storymine.vision.photos import read_header

_TAKEN = [
    (Base.DateTimeOriginal, Base.SubsecTimeOriginal, Base.OffsetTimeOriginal),
    (Base.DateTimeDigitized, Base.SubsecTimeDigitized, Base.OffsetTimeDigitized),
]
_CHANGED = Base.DateTime, Base.SubsecTime, Base.OffsetTime
_DATE = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-:/._]?(\d\d)[-:/._]?(\d\d)"
    r"(?:(?:[-_ T]| at )?(\d\d|\d(?=[:.]))[-:._]?(\d\d)[-:._]?(\d\d)(?:\s?([AP])M\b)?|(?!\d))"
)
_OFFSET = re.compile(r"([+-])(\d\d):?(\d\d)|Z")
_HOUR, _QUARTER, _WIDEST_ZONE = 3600, 900, 14 * 3600
# Takeout cuts a sidecar's name to this many characters, before any "(1)" and ".json".
_SIDECAR_STEM = 46
_MAX_SIDECAR_BYTES = 2**20


class Moment(NamedTuple):
    """Seconds since 1970 by the camera's clock, by UTC, or by both where the time zone is known."""

    local: float | None
    utc: float | None
    is_recorded: bool = True
    """False for a time that need not be that of the shot: a file's last change, or a date in its name."""


def moment_of(photo: Photo, sidecars: Mapping[str, Path]) -> Moment | None:
    """`sidecars` has the JSON files of the photo's folder, by their names in lower case."""
    taken = changed = None
    with suppress(PhotoError), photo.contents() as contents:  # a damaged photo is reported when it is decoded
        metadata = (
            Metadata.of(contents) if isinstance(contents, Image.Image) else read_header(contents).metadata
        )
        taken = next(filter(None, (_exif_moment(metadata.exif, *tags) for tags in _TAKEN)), None)
        changed = _exif_moment(metadata.exif, *_CHANGED)
    name = photo.source.name if isinstance(photo.source, Path) else ""
    if not (taken and taken.utc is not None) and (utc := _sidecar_time(name, sidecars)) is not None:
        if taken is None or taken.local is None:
            return Moment(None, utc)
        # The two differ by a time zone, unless the owner has corrected the date in Google Photos.
        zone = round((taken.local - utc) / _QUARTER) * _QUARTER
        is_zone = abs(zone) <= _WIDEST_ZONE and abs(taken.local - utc - zone) < 60
        return Moment(taken.local, taken.local - zone) if is_zone else Moment(None, utc)
    named = None if (local := _seconds(name)) is None else Moment(local, None)
    guess = changed or named
    return taken or (guess and guess._replace(is_recorded=False))


def on_one_clock(moments: Sequence[Moment | None]) -> list[float | None]:
    """Each moment in UTC. One without a time zone takes that of the photo whose clock is nearest."""
    zones = sorted(
        (x.local, x.local - x.utc) for x in moments if x and x.local is not None and x.utc is not None
    )

    def utc(moment: Moment) -> float | None:
        if moment.utc is not None or (local := moment.local) is None:
            return moment.utc
        place = bisect(zones, (local,))
        return (
            local
            - min(zones[max(0, place - 1) : place + 1], key=lambda x: abs(x[0] - local), default=(0, 0))[1]
        )

    return [moment and utc(moment) for moment in moments]


def _exif_moment(exif: BinaryIO, *tags: int) -> Moment | None:
    first = Directory(exif)
    details = Directory(exif, first.number(IFD.Exif))
    date, fraction, offset = ((details.data(x) or first.data(x)).decode("latin-1").strip("\0 ") for x in tags)
    if (local := _seconds(date)) is None:
        return None
    local += float(f"0.{fraction}") if re.fullmatch("[0-9]+", fraction) else 0
    if not (zone := _OFFSET.fullmatch(offset)):
        return Moment(local, None)
    sign, hours, minutes = zone.groups("0")
    return Moment(local, local - (-1 if sign == "-" else 1) * (int(hours) * _HOUR + int(minutes) * 60))


def _seconds(text: str) -> float | None:
    """The time in a tag or a name. A date alone stands for its noon."""
    with suppress(ValueError):
        if found := _DATE.search(text):
            year, month, day, hour, minute, second = map(int, found.groups("0")[:6])
            hour = hour % 12 + 12 * (found[7] == "P") if found[7] else hour
            return datetime(
                year, month, day, hour if found[4] else 12, minute, second, tzinfo=UTC
            ).timestamp()
    return None


def _sidecar_time(name: str, sidecars: Mapping[str, Path]) -> float | None:
    """The sidecar of `a(1).jpg` is `a.jpg.supplemental-metadata(1).json`, or that name cut short."""
    if not (name and sidecars):
        return None
    path = Path(name.lower())
    copy = re.search(r"\(\d+\)$|$", path.stem)
    assert copy
    # An edit has no sidecar of its own, and its original may be in another part of the export.
    bare = path.stem[: copy.start()]
    for stem, number in dict.fromkeys([(path.stem, ""), (bare, copy[0]), (unedited(bare), copy[0])]):
        whole = f"{stem}{path.suffix}.supplemental-metadata"
        for length in range(len(whole), min(len(stem), _SIDECAR_STEM) - 1, -1):
            if sidecar := sidecars.get(f"{whole[:length]}{number}.json"):
                with suppress(OSError, ValueError, LookupError, TypeError), sidecar.open("rb") as file:
                    return (
                        int(json.loads(file.read(_MAX_SIDECAR_BYTES))["photoTakenTime"]["timestamp"]) or None
                    )
    return None
