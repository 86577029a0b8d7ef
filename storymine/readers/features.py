"""Precomputed photo vectors: an `.npz` file, or a folder of `<id>.npy`. Pickles are never loaded."""

import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.lib import format as npy

from storymine.errors import InputError
from storymine.readers.names import files_under

_ID_ARRAYS = ("photo_ids", "image_ids", "ids", "filenames", "names")
_VECTOR_ARRAYS = ("features", "vectors", "embeddings", "feats")
_DAMAGE = (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error)


class Vectors(Protocol):
    names: list[str]
    """The name of each vector's photo."""

    def files(self, names: Collection[str]) -> list[Path]:
        """Return the files that hold the vectors of the photos in `names`."""

    def read(self, names: Collection[str]) -> Iterator[tuple[str, np.ndarray | str]]:
        """Yield each name with its vector, or with the reason why the vector cannot be read."""


def open_vectors(path: Path) -> Vectors:
    vectors = _Folder(path) if path.is_dir() else _Archive(path)
    if not vectors.names:
        raise InputError(f"{path} has no vectors. Give an .npz file, or a folder of <photo id>.npy files.")
    return vectors


class _Folder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files = {name[:-4]: name for name in files_under(folder) if name.lower().endswith(".npy")}
        self.names = list(self._files)

    def files(self, names: Collection[str]) -> list[Path]:
        return [self._folder / self._files[name] for name in names]

    def read(self, names: Collection[str]) -> Iterator[tuple[str, np.ndarray | str]]:
        for name, path in zip(names, self.files(names), strict=True):
            try:
                with path.open("rb") as file:
                    yield name, npy.read_array(file, allow_pickle=False)
            except _DAMAGE as error:
                yield name, f"{path}: {error}"


class _Archive:
    """An `.npz` file with either an array of ids and a matrix with a row for each, or one array per photo."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._open() as archive:
            arrays = {name.lower(): name for name in archive.files}
            ids = next((arrays[name] for name in _ID_ARRAYS if name in arrays), None)
            self._matrix = next((arrays[name] for name in _VECTOR_ARRAYS if name in arrays), None)
            if ids and self._matrix:
                self.names = self._ids(archive[ids])
            elif ids or self._matrix or "arr_0" in arrays:
                raise InputError(f"{path} has the arrays {archive.files}. Name them photo_ids and features.")
            else:
                self.names = list(archive.files)

    def files(self, names: Collection[str]) -> list[Path]:
        return [self._path]

    def read(self, names: Collection[str]) -> Iterator[tuple[str, np.ndarray | str]]:
        if not (wanted := set(names)):
            return
        with self._open() as archive:
            if self._matrix is None:
                yield from ((name, archive[name]) for name in names)
            else:
                rows = zip(self.names, self._rows(archive, self._matrix), strict=True)
                yield from ((name, row) for name, row in rows if name in wanted)

    def _ids(self, array: np.ndarray) -> list[str]:
        if array.dtype.kind not in "USiu":
            raise InputError(
                f"{self._path} has photo ids of type {array.dtype}. Save them as text or integers."
            )
        names = [(each.decode() if isinstance(each, bytes) else str(each)) for each in array.ravel().tolist()]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise InputError(f"{self._path} has two vectors for the photo {repeated[0]}. Keep one.")
        return names

    def _rows(self, archive: np.lib.npyio.NpzFile, matrix: str) -> Iterator[np.ndarray]:
        """Stream the rows of a matrix. NumPy would load it whole, which takes 1.7 GB for VIST."""
        assert archive.zip
        with archive.zip.open(f"{matrix}.npy") as file:
            is_version_1 = npy.read_magic(file) == (1, 0)
            read_header = npy.read_array_header_1_0 if is_version_1 else npy.read_array_header_2_0
            shape, fortran_order, dtype = read_header(file)
            if len(shape) < 2 or shape[0] != len(self.names) or dtype.kind not in "fiu":
                raise InputError(
                    f"{self._path} has {len(self.names)} photo ids, and {dtype} features of shape {shape}. "
                    "It needs one row of numbers for each id."
                )
            if fortran_order:
                yield from archive[matrix]
                return
            row_bytes = int(np.prod(shape[1:])) * dtype.itemsize
            for _ in self.names:
                yield np.frombuffer(file.read(row_bytes), dtype).reshape(shape[1:])

    @contextmanager
    def _open(self) -> Iterator[np.lib.npyio.NpzFile]:
        try:
            with self._path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                yield archive
        except _DAMAGE as error:
            raise InputError(
                f"Cannot read {self._path} as an .npz file ({error}). Save it with "
                "numpy.savez(path, photo_ids=numpy.array(ids, dtype=str), features=matrix)."
            ) from None
