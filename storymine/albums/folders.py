"""What a folder holds: its shots, its sidecars, and the album folders beneath it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from storymine.albums.album import LeftOut, require_count
from storymine.albums.names import is_raw, shot_name
from storymine.albums.shots import Shot, distinct_shots
from storymine.counts import counted
from storymine.errors import InputError
from storymine.readers.names import has_photo_suffix

# The folders in which a NAS, a photo manager or a system keeps thumbnails, previews and deleted files.
_THUMBNAILS = re.compile(
    r"@eadir|@?_*thumb(s|nails?)?|previews|.*\.lrdata|captureone|derivatives|__macosx"
    r"|[@#$]recycle(\.bin)?|#snapshot|@recently-snapshot|@transcode",
    re.IGNORECASE,
)
_SHOWN = 5


def holds_thumbnails(folder_name: str) -> bool:
    return _THUMBNAILS.fullmatch(folder_name) is not None


def read_folder(folder: Path) -> tuple[list[Shot], list[LeftOut], list[str]]:
    """A folder's shots by file name, its other photo files, and a note on what is no photo."""
    paths, sidecars, notes = photo_files(folder)
    return *distinct_shots(paths, sidecars), notes


def photo_files(folder: Path) -> tuple[list[Path], dict[str, Path], list[str]]:
    """List a folder without opening a file: its photos, its sidecars by lower-case name, and the note."""
    entries = _entries(folder)
    paths = list(filter(is_photo, entries))
    others = [entry for entry in entries if not is_photo(entry)]
    if not paths:
        listed = ", ".join(entry.name + "/" * entry.is_dir() for entry in others[:_SHOWN])
        more = f" and {len(others) - _SHOWN:,} more" if len(others) > _SHOWN else ""
        raise InputError(f"{folder} holds no photo" + (f", only {listed}{more}." if others else "."))
    require_count(len(set(map(shot_name, paths))), folder)
    # The note goes on a page that is passed on, so it names no file.
    kinds = Counter(_kind(entry) for entry in others if not entry.name.startswith("."))
    listed = ", ".join(counted(count, kind) for kind, count in kinds.most_common())
    notes = [f"Passed over, as they are not photos: {listed}."] if kinds else []
    return paths, {path.name.lower(): path for path in entries if path.suffix.lower() == ".json"}, notes


def album_folders(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Yield the folder itself or, if it has no photos, every album beneath it. `above` ends loops."""
    try:
        entries = _entries(folder)
    except InputError:
        entries = []  # it is reported as an album that cannot be read
    is_top, above = not above, above | {folder.resolve()}
    visible = (
        x for x in entries if x.is_dir() and not x.name.startswith(".") and not holds_thumbnails(x.name)
    )
    inner = [entry for entry in visible if entry.resolve() not in above]
    has_photos = any(map(is_photo, entries))
    if has_photos or not inner:
        yield folder
    if not (has_photos and is_top):
        yield from (album for each in inner for album in album_folders(each, above))


def _kind(entry: Path) -> str:
    if entry.is_dir():
        return "folder"
    return f"{entry.suffix.lower()} file" if re.fullmatch(r"\.\w{1,4}", entry.suffix) else "other file"


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir(), key=_natural)
    except OSError as error:
        raise InputError(f"{folder} cannot be read: {error.strerror}.") from None


def is_photo(path: Path) -> bool:
    # macOS leaves a ._ file with the photo's own extension beside each one that it copies.
    return (
        (has_photo_suffix(path.name) or is_raw(path.name))
        and not path.name.startswith(".")
        and not path.is_dir()
    )


def _natural(path: Path) -> tuple[list[str | int], str]:
    """Return a sort key that puts `photo` before `photo 2` before `photo 10`, ignoring case and accents."""
    letters = unicodedata.normalize("NFKD", path.stem).casefold()
    parts = re.split(r"([0-9]+)", "".join(letter for letter in letters if not unicodedata.combining(letter)))
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], path.name
