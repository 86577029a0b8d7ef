"""Finding the photos that a corpus names, and checking that each one decodes."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from storymine.readers.corpus import Reject
from storymine.readers.names import files_under, match_names, without_photo_suffix
from storymine.vision.photos import UnreadablePhoto, checked_size, content_hash, read_uri

# Files that lie beside a photo under its name. Any other extension may hide a photo.
_SIDECARS = {
    "aae",
    "csv",
    "json",
    "jsonl",
    "md",
    "mov",
    "mp4",
    "npy",
    "npz",
    "pkl",
    "pt",
    "txt",
    "xml",
    "xmp",
}
_MAX_THREADS = 16


class Photo(NamedTuple):
    """A row of `photos`."""

    photo_id: str
    uri: str
    content_hash: str
    width: int
    height: int
    file_size: int
    modified_ns: int


def check_photos(
    names: Mapping[str, str], folders: Sequence[Path], known: Mapping[str, Photo]
) -> tuple[dict[str, Photo], dict[str, Reject]]:
    """Sort the photos in `names` (id to name) into readable ones and rejects.

    A file with the size and time that it has in `known` is not read again.
    """
    located = _locate(names, folders)
    photos, faults, unread = {}, {}, []
    for photo_id, name in names.items():
        if photo_id not in located:
            places = " or ".join(map(str, folders))
            faults[photo_id] = Reject(photo_id, "missing_photo", f"no file for {name} under {places}")
        elif photo_id in known and _untouched(known[photo_id], located[photo_id]):
            photos[photo_id] = known[photo_id]
        else:
            unread.append(photo_id)
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS))
    try:
        for result in pool.map(lambda photo_id: _check(photo_id, located[photo_id]), unread):
            if isinstance(result, Photo):
                photos[result.photo_id] = result
            else:
                faults[result.key] = result
    finally:
        # Ctrl-C must not wait for the whole queue.
        pool.shutdown(cancel_futures=True)
    return photos, faults


def _locate(names: Mapping[str, str], folders: Sequence[Path]) -> dict[str, list[Path]]:
    """Each photo's file: the one at its path, or else all that have its name under the folders."""
    located = {}
    for photo_id, name in names.items():
        # Path.is_file raises on a name that is too long, as a sentence in the wrong column is.
        if found := [folder / name for folder in folders if os.path.isfile(folder / name)]:  # noqa: PTH113
            located[photo_id] = found[:1]
    if len(located) == len(names):
        return located
    files = defaultdict(list)
    for folder in folders:
        for name in files_under(folder):
            if without_photo_suffix(name) != name:
                files[name].append((folder, name))
            elif (suffix := Path(name).suffix)[1:].lower() not in _SIDECARS:
                files[name.removesuffix(suffix)].append((folder, name))
    for photo_id, matches in match_names(names, files).items():
        located.setdefault(photo_id, [folder / name for match in matches for folder, name in files[match]])
    return located


def _untouched(photo: Photo, paths: list[Path]) -> bool:
    try:
        stats = {path.as_uri(): path.stat() for path in paths}
    except OSError:
        return False
    stat = stats.get(photo.uri)
    same_size = all(other.st_size == photo.file_size for other in stats.values())
    return stat is not None and same_size and stat.st_mtime_ns == photo.modified_ns


def _check(photo_id: str, paths: list[Path]) -> Photo | Reject:
    results = [_read(photo_id, path) for path in paths]
    readable = [result for result in results if isinstance(result, Photo)]
    if len({photo.content_hash for photo in readable}) > 1:
        return Reject(
            photo_id, "ambiguous_photo", f"different files have its name: {', '.join(map(str, paths))}"
        )
    return readable[0] if readable else results[0]


def _read(photo_id: str, path: Path) -> Photo | Reject:
    try:
        stat = path.stat()
        contents = read_uri(path.as_uri())
        width, height = checked_size(contents)
    except (OSError, UnreadablePhoto) as error:
        return Reject(photo_id, "unreadable_photo", f"{path}: {error}")
    return Photo(
        photo_id, path.as_uri(), content_hash(contents), width, height, stat.st_size, stat.st_mtime_ns
    )
