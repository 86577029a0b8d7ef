"""The photos that a table holds as bytes. Later stages read files, so each is copied to one."""

import hashlib
import posixpath
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from storymine.readers.documents import as_text
from storymine.readers.names import without_photo_suffix
from storymine.store.files import write_atomically

FOLDER = "extracted_photos"
"""The folder of a workspace that holds the copies."""
FILE_PATTERN = r"\.?[0-9a-f]{32}\.\w+(\.partial)?"


@dataclass
class EmbeddedPhotos:
    folder: Path | None
    """Where the copies go. None if only the photos' names are wanted."""
    files: dict[str, str] = field(default_factory=dict)
    """The path of each photo's copy, by the name that stands for it in the records."""
    _digests: dict[str, str] = field(default_factory=dict)

    def names_in(self, cell: Any, name: str = "") -> Any:
        """Replace each photo in a cell by its name: its own `path`, else `name`, else its hash.

        A cell holds bytes, Hugging Face's `{"bytes", "path"}`, or a list of either.
        """
        if isinstance(cell, list):
            return [self.names_in(item) for item in cell]
        if isinstance(cell, dict):
            cell, name = cell.get("bytes"), cell.get("path") or name
        return self._add(cell, name) if isinstance(cell, bytes) and cell else name

    def _add(self, contents: bytes, name: str) -> str:
        digest = hashlib.sha256(contents).hexdigest()[:32]
        # Readers drop a name's extension and split it at these marks, and must still find the photo.
        stem = re.sub(r"[|\n,;\\]|^[./]+", "_", without_photo_suffix(name.strip())) or digest[:16]
        suffix = name.strip()[len(without_photo_suffix(name.strip())) :] or ".jpg"
        # Different photos often share a name, such as `0.jpg` in every split.
        if self._digests.setdefault(stem.casefold(), digest) != digest:
            stem = f"{stem}-{digest[:8]}"
        name = as_text(posixpath.normpath(stem + suffix), name)
        if self.folder:
            # A copy is named by its contents, so one that exists is kept, and is not decoded again.
            copy = self.folder / f"{digest}{suffix.lower()}"
            if not copy.is_file() or copy.stat().st_size != len(contents):
                write_atomically(copy, contents)
            self.files[name] = str(copy)
        return name
