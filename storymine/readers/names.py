"""Finding files, and matching the photo names that stories use to the names of files or vectors."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

_PHOTO_SUFFIX = re.compile(r"\.(jpe?g|jpe|jfif|png|webp|hei[cf]|hif|avif|gif|bmp|tiff?)$", re.IGNORECASE)


def without_photo_suffix(name: str) -> str:
    return _PHOTO_SUFFIX.sub("", name)


def has_photo_suffix(name: str) -> bool:
    return _PHOTO_SUFFIX.search(name) is not None


def files_under(folder: Path) -> Iterator[str]:
    """Yield file paths relative to `folder`, in a fixed order.

    Links are followed, and hidden entries skipped.
    """
    seen = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        yield from (prefix + name for name in sorted(files) if not name.startswith("."))


def file_beside(path: Path, pattern: str) -> Path | None:
    """The first file in the folder of `path` whose name, in any letter case, matches `pattern`."""
    files = sorted(path.parent.glob("[!.]*"))
    return next((file for file in files if re.fullmatch(pattern, file.name, re.IGNORECASE)), None)


class _Name(NamedTuple):
    folders: tuple[str, ...]
    stem: str
    suffix: str

    @classmethod
    def of(cls, text: str) -> "_Name":
        *folders, file = unicodedata.normalize("NFC", text).casefold().replace("\\", "/").split("/")
        stem = without_photo_suffix(file)
        return cls(tuple(part for part in folders if part not in ("", ".", "..")), stem, file[len(stem) :])

    @property
    def key(self) -> str:
        # An id that was once stored as a number has lost its leading zeros.
        return self.stem.lstrip("0") if self.stem.isdigit() else self.stem

    def likeness(self, other: "_Name") -> tuple[int, bool, bool] | None:
        """Rate how well two names with one `key` agree. The result is None if their folders differ."""
        shared = list(zip(reversed(self.folders), reversed(other.folders), strict=False))
        if any(ours != theirs for ours, theirs in shared):
            return None
        return len(shared), self.stem == other.stem, self.suffix == other.suffix


def match_names(wanted: Mapping[str, str], offered: Iterable[str]) -> dict[str, list[str]]:
    """Map each photo id in `wanted` (id to name) to the offered names that fit it best, if there are any.

    Letter case, extension, leading zeros and leading folders may differ. An offered name goes only to
    the photo that it fits best, and to none on a tie: `1.jpg` is neither `a/1.jpg` nor `b/1.jpg`.
    """
    offers = defaultdict(list)
    for text in offered:
        name = _Name.of(text)
        offers[name.key].append((text, name))

    claims = defaultdict(list)
    for photo_id, text in wanted.items():
        name = _Name.of(text)
        fits = [(fit, offer) for offer, other in offers.get(name.key, ()) if (fit := name.likeness(other))]
        best = max((fit for fit, _ in fits), default=None)
        for fit, offer in fits:
            if fit == best:
                claims[offer].append((fit, name, photo_id))

    matches = defaultdict(list)
    for offer, rivals in claims.items():
        best = max(fit for fit, _, _ in rivals)
        if len({name for fit, name, _ in rivals if fit == best}) == 1:
            for fit, _, photo_id in rivals:
                if fit == best:
                    matches[photo_id].append(offer)
    return dict(matches)


def match_photos(names: Mapping[str, str], offered: Collection[str]) -> dict[str, list[str]]:
    """Match as `match_names` does, then the remaining photos by id: COCO's ids are not its file names."""
    matches = match_names(names, offered)
    if len(matches) < len(names):
        taken = {name for found in matches.values() for name in found}
        for photo_id, found in match_names({key: key for key in names}, offered).items():
            if photo_id not in matches and (free := [name for name in found if name not in taken]):
                matches[photo_id] = free
    return matches
