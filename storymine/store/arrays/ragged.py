"""Ragged arrays as offsets and values, the form that numba kernels and memory-mapped files can hold."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


class Ragged(NamedTuple):
    """Row i is `values[offsets[i]:offsets[i + 1]]`."""

    offsets: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, lists: pa.Array | pa.ChunkedArray, values: np.ndarray | None = None) -> Self:
        """Convert an Arrow list column. If `values` is given, it replaces the flattened items one for one."""
        items = pc.list_flatten(lists).to_numpy() if values is None else values
        # Always a writable int32 copy, because numba compiles again for every other kind of array.
        return cls(cls.offsets_of(lists), items.astype(np.int32))

    @staticmethod
    def offsets_of(lists: pa.Array | pa.ChunkedArray) -> np.ndarray:
        return np.append(0, pc.list_value_length(lists).to_numpy().cumsum(dtype=np.int64))

    @classmethod
    def positions(cls, lists: pa.Array | pa.ChunkedArray, known: pa.Array) -> Self:
        """Replace each item with its index in `known`, and leave out the items that are not in it."""
        items = pc.list_flatten(lists)
        if isinstance(items, pa.DictionaryArray):  # `index_in` would decode every item
            found = pc.index_in(items.dictionary, known).fill_null(-1).take(items.indices)
        else:
            found = pc.index_in(items, known).fill_null(-1)
        places = found.to_numpy()
        return cls.of(lists, places).where(places >= 0)

    @classmethod
    def stacked(cls, rows: Sequence[np.ndarray]) -> Self:
        return cls(np.cumsum([0, *map(len, rows)]), np.concatenate(rows))

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def where(self, kept: np.ndarray) -> Self:
        """Return the same rows with only the values at which the mask `kept` is true."""
        if kept.all():
            return self
        return self._replace(offsets=np.append(0, np.cumsum(kept))[self.offsets], values=self.values[kept])

    def take(self, rows: np.ndarray) -> "Ragged":
        """Return the given rows, in that order. The index −1 gives an empty row."""
        starts = self.offsets[rows]
        lengths = (self.offsets[rows + 1] - starts).clip(min=0)
        offsets = np.append(0, np.cumsum(lengths))
        places = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
        return Ragged(offsets, self.values[places])

    def owners(self) -> np.ndarray:
        """Return the row index of each value."""
        return np.repeat(np.arange(len(self.offsets) - 1), self.lengths)

    def ascending(self) -> "Ragged":
        """The same rows, each sorted. Values must not be negative."""
        return Ragged(self.offsets, np.sort(self.owners() << 32 | self.values).astype(np.int32))

    def to_arrow(self) -> pa.ListArray:
        return pa.ListArray.from_arrays(self.offsets.astype(np.int32), self.values)
