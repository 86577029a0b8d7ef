"""The user's download cache. Each folder is filled once, atomically, by one process at a time."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from storymine.errors import InputError


def cache_root() -> Path:
    if chosen := os.environ.get("STORYMINE_CACHE"):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "storymine").absolute()


def is_cached(name: str) -> bool:
    return any((cache_root() / name).glob("*"))


def cached(name: str, fetch: Callable[[Path], Path]) -> Path:
    """The cache's folder `name`, fetched if it is not there.

    `fetch` gets an empty scratch folder and returns the folder inside it that is to be kept.
    """
    root = cache_root()
    folder, scratch = root / name, root / f".{name}.partial"
    try:
        if is_cached(name):
            return folder
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / f".{name}.lock"):
            if not is_cached(name):
                shutil.rmtree(scratch, ignore_errors=True)  # left by a killed process
                scratch.mkdir()
                try:
                    fetch(scratch).replace(folder)
                finally:
                    shutil.rmtree(scratch, ignore_errors=True)
    except OSError as error:
        raise InputError(
            f"Cannot write to the cache {root}: {error}. Set STORYMINE_CACHE to a folder that you can write."
        ) from error
    return folder
