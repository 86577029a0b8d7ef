"""Finding the photos that a corpus names or a folder holds, and checking that each one decodes."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from storymine.albums.folders import holds_thumbnails
from storymine.albums.shots import distinct_files
from storymine.readers.corpus import Reject
from storymine.readers.names import files_under, has_photo_suffix, match_names
from storymine.vision.photos import UnreadablePhoto, checked_size, content_hash, open_uri

# Sidecars, videos and other files that lie among photos. A file with any other extension may be a photo.
_NOT_PHOTO = re.compile(
    r"\.(aae|csv|db|dop|html?|ini|jsonl?|log|md|pdf|pp3|thm|tsv|txt|xml|xmp|ya?ml"
    r"|3gp|avi|lrv|m2ts|m4v|mkv|mov|mp4|mpe?g|mts|webm|wmv"
    r"|7z|gz|h5|np[yz]|parquet|pickle|pkl|pth?|rar|tar|zip)$",
    re.IGNORECASE,
)
_MAX_THREADS = 16


class Photo(NamedTuple):
    """A row of `photos`, and the stamp of its file."""

    photo_id: str
    uri: str
    content_hash: str
    width: int
    height: int
    file_size: int
    modified_ns: int
    stamp: str = ""
    """The `file_stamp` of the file that has this content hash. Empty if that is not known."""


_Checked = tuple[dict[str, Photo], dict[str, Reject]]
"""The readable photos and the rejects, both by photo id."""


def file_stamp(path: Path) -> str:
    """Return a string that changes whenever the file does.

    It includes the ctime, which no program can reset.
    """
    try:
        stat = path.stat()
    except OSError:
        return "missing"
    return f"{stat.st_ino}:{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"


def check_photos(names: Mapping[str, str], folders: Sequence[Path], known: Mapping[str, Photo]) -> _Checked:
    """Find and decode the photos in `names` (id to name), and return the readable ones and the rejects.

    A file with the stamp that it has in `known` is not read again.
    """
    located = _locate(names, folders)
    photos, faults = _check_all(located, known)
    places = " or ".join(map(str, folders))
    for photo_id, name in names.items():
        if photo_id not in located:
            faults[photo_id] = Reject(photo_id, "missing_photo", f"no file for {name} under {places}")
    return photos, faults


def check_folder(folder: Path, known: Mapping[str, Photo], ignored: Path) -> _Checked:
    """Check every shot under `folder` as `check_photos` does, except those in its subfolder `ignored`."""
    by_folder, left_out = defaultdict(list), {}
    for name in files_under(folder):
        path, parts = folder / name, Path(name).parts[:-1]
        if path.is_relative_to(ignored) and not folder.is_relative_to(ignored):
            continue
        if (storable := name.encode(errors="replace").decode()) != name:
            if not _NOT_PHOTO.search(name):
                left_out[storable] = Reject(storable, "unreadable_photo", "its name is not UTF-8")
        elif depth := next((n for n, part in enumerate(parts, 1) if holds_thumbnails(part)), 0):
            key = "/".join(parts[:depth]) + "/"
            left_out[key] = Reject(key, "thumbnail_folder", "it holds a NAS's or a photo manager's copies")
        else:
            by_folder[path.parent].append(path)
    located: dict[str, list[Path]] = {}
    for paths in by_folder.values():
        kept, twins = distinct_files([path for path in paths if not _NOT_PHOTO.search(path.name)])
        names = [path.relative_to(folder).as_posix() for path in kept]
        # A name such as `2019.07.14` has no extension, and different shots with one stem keep theirs.
        stems = [
            name if x.suffix[1:].isdigit() else name.removesuffix(x.suffix)
            for name, x in zip(names, kept, strict=True)
        ]
        counts = Counter(stems)
        located |= {
            stem if counts[stem] == 1 else name: [x] for name, stem, x in zip(names, stems, kept, strict=True)
        }
        for twin in twins:
            key = Path(twin.path).relative_to(folder).as_posix()
            left_out[key] = Reject(key, twin.reason, twin.detail)
    photos, faults = _check_all(located, known)
    return photos, faults | left_out


def _check_all(located: Mapping[str, list[Path]], known: Mapping[str, Photo]) -> _Checked:
    photos = {key: known[key] for key in located if key in known and _untouched(known[key], located[key])}
    unread = [key for key in located if key not in photos]
    faults = {}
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
    """Find each photo's file at its given path, or else all files with its name under the folders."""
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
            if has_photo_suffix(name):
                files[name].append((folder, name))
            elif not _NOT_PHOTO.search(name):
                files[name.removesuffix(Path(name).suffix)].append((folder, name))
    for photo_id, matches in match_names(names, files).items():
        located.setdefault(photo_id, [folder / name for match in matches for folder, name in files[match]])
    return located


def _untouched(photo: Photo, paths: list[Path]) -> bool:
    """Whether the photo's file is unchanged.

    Only one stamp is kept, so several files always count as changed.
    """
    return [(path.as_uri(), file_stamp(path)) for path in paths] == [(photo.uri, photo.stamp)]


def _check(photo_id: str, paths: list[Path]) -> Photo | Reject:
    results = [_read(photo_id, path) for path in paths]
    readable = [result for result in results if isinstance(result, Photo)]
    if len({photo.content_hash for photo in readable}) > 1:
        detail = f"different files have its name: {', '.join(map(str, paths))}"
        return Reject(photo_id, "ambiguous_photo", detail)
    return readable[0] if readable else results[0]


def _read(photo_id: str, path: Path) -> Photo | Reject:
    try:
        stamp, stat = file_stamp(path), path.stat()
        with open_uri(path.as_uri()) as file:
            size, digest = checked_size(file), content_hash(file)
    except (OSError, UnreadablePhoto) as error:
        return Reject(photo_id, "unreadable_photo", f"{path}: {error}")
    return Photo(photo_id, path.as_uri(), digest, *size, stat.st_size, stat.st_mtime_ns, stamp)
