"""Flat files that are mapped into memory, so that a rank reads only the rows of its own batches."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import numpy as np
from filelock import FileLock

from storymine.errors import InputError
from storymine.store.ragged import Ragged

# A change of layout needs a new name, or a training that is resumed would meet the old one.
_NAME = "spool-3"
_SIZES = "sizes.json"
_KEY = np.dtype("S16")


class Spool:
    """A training's working copy of its tables. It lasts until the training has finished."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._totals: dict[str, int] = {}

    @classmethod
    def within(cls, parent: Path, fill: Callable[["Spool"], None]) -> "Spool":
        """The first rank to come fills it, and the others wait."""
        folder, partial = parent / _NAME, parent / f"{_NAME}.partial"
        parent.mkdir(parents=True, exist_ok=True)
        with FileLock(parent / ".spool.lock"):
            if not _is_whole(folder):
                remove_spool(parent)
                shutil.rmtree(partial, ignore_errors=True)  # left by a killed process
                partial.mkdir(exist_ok=True)
                try:
                    fill(cls(partial))
                    (partial / _SIZES).write_text(_sizes(partial))
                    partial.rename(folder)
                finally:
                    shutil.rmtree(partial, ignore_errors=True)
        return cls(folder)

    def save(self, name: str, array: np.ndarray) -> None:
        np.save(self._folder / f"{name}.npy", array)

    def array(self, name: str) -> np.ndarray:
        return np.asarray(np.load(self._folder / f"{name}.npy", mmap_mode="r"))

    def append(self, name: str, rows: Ragged) -> None:
        first = name not in self._totals
        if first:
            self.save(name, rows.values[:0])
        elif (width := self.array(name).shape[1:]) != rows.values.shape[1:]:
            raise InputError(
                f"The data sets' {name} differ in width ({width[0]} and {rows.values.shape[1]}): "
                "use one backbone for all."
            )
        total = self._totals.get(name, 0)
        for ending, array in (
            ("offsets", total + rows.offsets[0 if first else 1 :]),
            ("values", rows.values),
        ):
            with (self._folder / f"{name}.{ending}").open("ab") as file:
                file.write(np.ascontiguousarray(array).data)
        self._totals[name] = total + len(rows.values)

    def lists(self, name: str) -> Ragged:
        """All that was appended; no rows if nothing was."""
        if not (self._folder / f"{name}.offsets").exists():
            return Ragged(np.zeros(1, np.int64), np.empty(0, np.int64))
        like = self.array(name)
        offsets = np.asarray(np.memmap(self._folder / f"{name}.offsets", np.int64, "r"))
        if not offsets[-1]:  # an empty file cannot be mapped
            return Ragged(offsets, like)
        shape = (offsets[-1], *like.shape[1:])
        return Ragged(
            offsets, np.asarray(np.memmap(self._folder / f"{name}.values", like.dtype, "r", 0, shape))
        )

    def index(self, name: str, keys: Sequence[np.ndarray]) -> None:
        """Note the `keys_of` the rows that were appended."""
        joined = np.concatenate([np.empty(0, _KEY), *keys])
        order = joined.argsort()
        self.save(f"{name}-keys", joined[order])
        self.save(f"{name}-rows", order)

    def find(self, name: str, wanted: np.ndarray) -> np.ndarray:
        """The row of each key, or −1."""
        keys = self.array(f"{name}-keys")
        if not len(keys):
            return np.full(len(wanted), -1)
        places = keys.searchsorted(wanted).clip(max=len(keys) - 1)
        return np.where(keys[places] == wanted, self.array(f"{name}-rows")[places], -1)


def keys_of(names: Iterable[str]) -> np.ndarray:
    """Of one size, however long the names are."""
    return np.array([hashlib.blake2b(name.encode(), digest_size=16).digest() for name in names], _KEY)


def _sizes(folder: Path) -> str:
    return json.dumps(
        {path.name: path.stat().st_size for path in sorted(folder.iterdir()) if path.name != _SIZES}
    )


def _is_whole(folder: Path) -> bool:
    return (folder / _SIZES).exists() and (folder / _SIZES).read_text() == _sizes(folder)


def remove_spool(parent: Path) -> None:
    """It is renamed first, so that what a kill or a mapped file on NFS leaves is never taken for a spool."""
    with suppress(FileNotFoundError):
        doomed = (parent / _NAME).rename(parent / f"{_NAME}.{uuid4().hex}")
        shutil.rmtree(doomed, ignore_errors=True)


class Lexicon:
    """Numbers words in the order in which it meets them."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def numbered(self, words: Iterable[str]) -> np.ndarray:
        return np.array([self._numbers.setdefault(word, len(self._numbers)) for word in words], np.int32)

    def save(self, spool: Spool) -> None:
        spool.save("lexicon", np.frombuffer(json.dumps(list(self._numbers)).encode(), np.uint8))

    @staticmethod
    def words(spool: Spool) -> list[str]:
        return json.loads(spool.array("lexicon").tobytes())
