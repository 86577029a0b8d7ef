"""Stored files: written whole or not at all, and read only in a format that this release knows."""

import os
from pathlib import Path

from storymine.errors import InputError


def write_atomically(path: Path, contents: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("wb") as file:
        file.write(contents)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def check_format(path: Path, stored: int, known: int) -> None:
    if stored > known:
        raise InputError(
            f"{path} has format version {stored}, and this release reads up to {known}. Upgrade storymine."
        )
