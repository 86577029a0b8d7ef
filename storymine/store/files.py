"""Writing files atomically, and reading stored files with checks for damage and for newer formats."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from storymine.errors import DamageError, InputError

_ADVICE = "Restore it from a backup, or run the command that made it again."


def write_atomically(path: Path, contents: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("wb") as file:
        file.write(contents)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def write_output(path: Path, contents: bytes) -> None:
    """Write atomically to a path that the user named, and report a failure as an `InputError`."""
    try:
        write_atomically(path, contents)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def read_versioned(path: Path, known: int, cure: str = _ADVICE) -> dict[str, Any]:
    """Read a JSON object that storymine wrote, and refuse it if its `format_version` is above `known`."""
    with undamaged(path, cure):
        stored = json.loads(path.read_bytes())
        require_known_format(path, stored["format_version"], known)
    return stored


def require_known_format(what: object, version: int, known: int) -> None:
    if version > known:
        raise InputError(
            f"{what} has format version {version}, and this release reads up to {known}. Upgrade storymine."
        )


@contextmanager
def undamaged(what: object, cure: str = _ADVICE) -> Iterator[None]:
    """Raise `DamageError` if the block fails to read storymine's own files, as after a partial copy."""
    try:
        yield
    except PermissionError:
        raise
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        fault = " ".join(str(error).split()).rstrip(".")
        raise DamageError(f"{what} is damaged or incomplete: {fault}.", cure) from None
