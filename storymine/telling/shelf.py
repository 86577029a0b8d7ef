"""A folder of finished stories, from which an interrupted run of many albums resumes."""

import json
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from storymine.albums.folders import photo_files
from storymine.store.files import write_output
from storymine.store.lineage import fingerprint

_ALBUM, _INPUTS = "album", "told_from"


class Shelf:
    """Each album has NAME.json and NAME.html. The document is written last, and so marks it as done."""

    def __init__(self, folder: Path, options: object) -> None:
        """`options` is JSON data with all that decides a story besides its photos."""
        self._folder, self._options = folder, options

    def finished(self, name: str, photos: list[Path]) -> dict[str, Any] | None:
        """The album's document, unless a photo or an option has changed since it was written."""
        document = _read(self._path(name, photos))
        return document if document and document.get(_INPUTS) == self._inputs(photos) else None

    def keep(self, name: str, photos: list[Path], document: dict[str, Any], page: bytes) -> dict[str, Any]:
        path = self._path(name, photos)
        document = document | {_ALBUM: _identity(photos), _INPUTS: self._inputs(photos)}
        if path.exists():  # the user may have edited it
            backups = (path.with_name(f"{path.name}.earlier-{number}") for number in count(1))
            write_output(next(each for each in backups if not each.exists()), path.read_bytes())
        write_output(path.with_suffix(".html"), page)
        write_output(path, json.dumps(document, indent=2).encode())
        return document

    def _path(self, name: str, photos: list[Path]) -> Path:
        """The plain name, unless that belongs to another album or to a file of the user's."""
        own, plain = (
            self._folder / f"{name}-{fingerprint(_identity(photos))[:6]}.json",
            self._folder / f"{name}.json",
        )
        is_free = not plain.exists() and not _is_foreign(plain.with_suffix(".html"))
        is_ours = (_read(plain) or {}).get(_ALBUM) == _identity(photos)
        return plain if is_ours or (is_free and not own.exists()) else own

    def _inputs(self, photos: list[Path]) -> str:
        files = photos
        if photos[0].is_dir():
            files, sidecars, _ = photo_files(photos[0])
            # The stories may be written into the album's own folder, where they look like sidecars.
            files += sidecars.values() if photos[0].resolve() != self._folder.resolve() else ()
        return fingerprint([self._options, [(x.name, x.stat().st_size, x.stat().st_mtime_ns) for x in files]])


def _identity(photos: list[Path]) -> str:
    return str(photos[0].resolve() if photos[0].is_dir() else photos[0].resolve().parent)


def _read(path: Path) -> dict[str, Any] | None:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(path.read_bytes()))
    return None


def _is_foreign(page: Path) -> bool:
    return page.exists() and b"Told by storymine" not in page.read_bytes()
