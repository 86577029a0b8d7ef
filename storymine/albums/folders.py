"""A folder's photos, in the order of their story."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from storymine.errors import InputError
from storymine.readers.names import has_photo_suffix
from storymine.vision.photos import time_taken

_SHOWN = 5


@dataclass(frozen=True)
class Album:
    paths: list[Path]
    order: str
    """How the photos were ordered: `time taken`, `file name` or `given`."""
    notes: list[str]


def read_folder(folder: Path) -> Album:
    """List a folder's photos by the time taken if all have one, else by file name. Subfolders are skipped."""
    try:
        entries = sorted(folder.iterdir(), key=_natural)
    except OSError as error:
        raise InputError(f"{folder} cannot be read: {error.strerror}.") from None
    paths = list(filter(_is_photo, entries))
    others = [entry.name + "/" * entry.is_dir() for entry in entries if not _is_photo(entry)]
    more = f" and {len(others) - _SHOWN:,} more" if len(others) > _SHOWN else ""
    listed = ", ".join(others[:_SHOWN]) + more
    if not paths:
        raise InputError(f"{folder} holds no photo" + (f", only {listed}." if others else "."))
    notes = [f"Passed over, as they are not photos: {listed}."] if others else []
    times = {path: taken for path in paths if (taken := time_taken(path))}
    if len(times) == len(paths):
        paths.sort(key=times.__getitem__)
        return Album(paths, "time taken", ["Ordered by the time taken.", *notes])
    why = f"{len(paths) - len(times):,} of the {len(paths):,} photos do not say when they were taken"
    return Album(paths, "file name", [f"Ordered by file name: {why}.", *notes])


def _is_photo(path: Path) -> bool:
    # macOS leaves a ._ file with the photo's own extension beside each one that it copies.
    return has_photo_suffix(path.name) and not path.name.startswith(".") and not path.is_dir()


def _natural(path: Path) -> tuple[list[str | int], str]:
    """Return a sort key that puts `photo` before `photo 2` before `photo 10`, ignoring case and accents."""
    letters = unicodedata.normalize("NFKD", path.stem).casefold()
    parts = re.split(r"([0-9]+)", "".join(letter for letter in letters if not unicodedata.combining(letter)))
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], path.name
