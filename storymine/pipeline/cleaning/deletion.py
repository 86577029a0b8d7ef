"""One thing that cleaning deletes."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Deletion:
    """A deletion is described first and applied later, so `--dry-run` lists exactly what would go."""

    what: str
    path: str
    size: int
    """In bytes. Rewriting a file without some of its contents counts as 0."""
    apply: Callable[[], object]


def named(folder: Path, pattern: str) -> list[Path]:
    """List the entries of `folder` whose whole name matches `pattern`, except symbolic links."""
    entries = sorted(folder.iterdir()) if folder.is_dir() else []
    return [path for path in entries if re.fullmatch(pattern, path.name) and not path.is_symlink()]


def deleting(what: str, folder: Path, files: Sequence[Path]) -> Iterator[Deletion]:
    """Yield one deletion of `files`, in order, and of the folders left empty. Yield none without files."""
    files = [path for path in files if path.is_file()]

    def delete() -> None:
        for path in files:
            path.unlink()
            with suppress(OSError):
                for parent in path.relative_to(folder).parents:
                    (folder / parent).rmdir()

    if files:
        yield Deletion(what, str(folder), sum(path.stat().st_size for path in files), delete)
