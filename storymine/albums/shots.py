"""One photo for each shot, where a folder has it in several formats, edited, or copied."""

import filecmp
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from storymine.albums.album import LeftOut, Photo, PhotoError
from storymine.albums.names import copied_name, is_edit, is_phone_export, is_raw, shot_name
from storymine.albums.previews import look_alike, preview
from storymine.albums.times import Moment, moment_of
from storymine.vision.photos import UnreadablePhoto, checked_size, open_file, read_header


class Shot(NamedTuple):
    photo: Photo
    moment: Moment | None


def distinct_shots(paths: Sequence[Path], sidecars: Mapping[str, Path]) -> tuple[list[Shot], list[LeftOut]]:
    """The shots of one folder's files, in the order of their first files. An edit has its original's time."""
    groups, left_out = _grouped(paths)
    shots = []
    for best, files in groups.items():
        moments = filter(None, (moment_of(Photo.of(path), sidecars) for path in files))
        shots.append(Shot(Photo.of(best), max(moments, key=lambda each: each.is_recorded, default=None)))
    return shots, left_out


def distinct_files(paths: Sequence[Path]) -> tuple[list[Path], list[LeftOut]]:
    """One file for each shot of a folder. A file whose name is like no other's is not opened."""
    groups, left_out = _grouped(paths)
    return list(groups), left_out


def _grouped(paths: Sequence[Path]) -> tuple[dict[Path, list[Path]], list[LeftOut]]:
    """Each shot's best file, with all its files. Cameras reuse names, so times or pixels must agree too."""
    named, shots, left_out = defaultdict(list), {}, list(_copies(paths))
    copies = {each.path for each in left_out}
    for path in (each for each in paths if str(each) not in copies):
        named[shot_name(path)].append(path)
    for files in named.values():
        groups: list[list[Path]] = []
        for path in sorted(files, key=lambda each: (is_raw(each.name), is_edit(each))):
            if group := next((each for each in groups if _is_same_shot(each[0], path)), None):
                group.append(path)
            else:
                groups.append([path])
        for group in groups:
            shots[best := _best(group)] = group
            left_out += [_twin(path, best) for path in group if path != best]
    return shots, left_out


def _twin(path: Path, kept: Path) -> LeftOut:
    return LeftOut(str(path), "same_shot", f"the same shot as {kept.name}")


def _copies(paths: Sequence[Path]) -> Iterator[LeftOut]:
    """Windows names a batch of different photos as it names copies, so only equal bytes make a copy."""
    originals: dict[tuple[str, int], Path] = {}
    for path in sorted(paths, key=lambda each: len(each.name)):
        with suppress(OSError):  # an unreadable file is reported when it is decoded
            original = originals.setdefault((copied_name(path), path.stat().st_size), path)
            if original != path and filecmp.cmp(original, path, shallow=False):
                yield _twin(path, original)


def _is_same_shot(original: Path, other: Path) -> bool:
    moments = (moment_of(Photo.of(path), {}) for path in (original, other))
    ours, theirs = (each.local if each and each.is_recorded else None for each in moments)
    if ours is not None and theirs is not None:
        return abs(ours - theirs) < 2
    # An edit may be cropped, and a RAW file cannot be decoded.
    if (is_edit(other) and not is_edit(original)) or is_raw(other.name):
        return True
    # A phone exports its HEIC files as JPEG. Where both lack a time, the names are taken at their word.
    if ours is None and theirs is None and is_phone_export(original, other):
        return True
    try:
        return look_alike(preview(Photo.of(original)), preview(Photo.of(other)))
    except PhotoError:
        return True


def _best(files: Sequence[Path]) -> Path:
    """The edit, else the largest, else the JPEG, which is the quickest to decode. It must be readable."""

    def merit(path: Path) -> tuple[bool, int, bool]:
        try:
            with open_file(path) as contents:
                header = read_header(contents)
        except (OSError, UnreadablePhoto):
            return False, 0, False
        return is_edit(path), header.size[0] * header.size[1], header.is_jpeg

    usable = [path for path in files if not is_raw(path.name)] or files[:1]
    if len(usable) == 1:
        return usable[0]
    *better, last = sorted(usable, key=merit, reverse=True)
    return next(filter(_is_readable, better), last)


def _is_readable(path: Path) -> bool:
    try:
        with open_file(path) as contents:
            return bool(checked_size(contents))
    except (OSError, UnreadablePhoto):
        return False
