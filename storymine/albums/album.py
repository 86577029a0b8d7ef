"""An album as it will be told: its photos in chapters, and the files that were left out."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from storymine.errors import InputError
from storymine.vision.photos import Contents, UnreadablePhoto, open_file, open_photo, upright

MAX_ALBUM_PHOTOS = 5000
PhotoSource = str | os.PathLike[str] | bytes | Image.Image


class PhotoError(InputError):
    """One photo cannot be read. The arguments are its name and the cause."""

    def __str__(self) -> str:
        return "{} cannot be read: {}.".format(*self.args)


@dataclass(frozen=True, eq=False)
class Photo:
    name: str
    """Its path, or "Photo 1" and so on for one that was given in memory."""
    source: Path | bytes | Image.Image

    @classmethod
    def of(cls, given: "PhotoSource | Photo", number: int = 1) -> "Photo":
        if isinstance(given, Photo):
            return given
        if isinstance(given, bytes | Image.Image):
            return cls(f"Photo {number}", given)
        if not isinstance(given, str | os.PathLike):
            raise InputError(
                f"A photo is a path, its file's bytes or a PIL image, not {type(given).__name__}."
            )
        return cls(os.fspath(given), Path(given).expanduser())

    def decode(self, least_side: int | None = None) -> Image.Image:
        """The upright pixels in sRGB, as `open_photo` gives them."""
        with self.contents() as contents:
            return (
                upright(contents) if isinstance(contents, Image.Image) else open_photo(contents, least_side)
            )

    @contextmanager
    def contents(self) -> Iterator[Contents | Image.Image]:
        """Yield the photo for reading, and turn any failure to read it into a `PhotoError`."""
        try:
            if isinstance(self.source, Path):
                with open_file(self.source) as file:
                    yield file
            else:
                yield self.source
        except (UnreadablePhoto, OSError) as error:
            raise PhotoError(self.name, getattr(error, "strerror", None) or str(error).rstrip(".")) from None


class LeftOut(NamedTuple):
    """A file that is not in the story. docs/telling.md lists the reasons."""

    path: str
    reason: str
    detail: str
    """A phrase for people. It gives no folder, time or place, since it goes on a page that is passed on."""


@dataclass(frozen=True)
class Album:
    chapters: list[list[Photo]]
    order: str
    """How the photos were ordered: `time taken`, `file name`, `content` or `given`."""
    left_out: list[LeftOut] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def require_count(photos: int, where: object = "An album") -> None:
    if not photos:
        raise InputError(f"{where} has no photos.")
    if photos > MAX_ALBUM_PHOTOS:
        raise InputError(
            f"{where} has {photos:,} photos, and the limit is {MAX_ALBUM_PHOTOS:,}. Split it up."
        )
