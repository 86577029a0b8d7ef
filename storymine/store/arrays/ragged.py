"""Lists in the two flat arrays that compiled kernels and mapped files can hold."""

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
        """The rows of an Arrow list column; `values`, if given, stand for its items one for one."""
        items = pc.list_flatten(lists).to_numpy() if values is None else values
        # Always a writable int32 copy, because numba compiles again for every other kind of array.
        return cls(cls.offsets_of(lists), items.astype(np.int32))

    @staticmethod
    def offsets_of(lists: pa.Array | pa.ChunkedArray) -> np.ndarray:
        return np.append(0, pc.list_value_length(lists).to_numpy().cumsum(dtype=np.int64))

    @classmethod
    def positions(cls, lists: pa.Array | pa.ChunkedArray, known: pa.Array) -> Self:
        """Each item's position in `known`. Other items are left out."""
        items = pc.list_flatten(lists)
        if isinstance(items, pa.DictionaryArray):  # `index_in` would spell out every item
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
        """The same rows, with only some values."""
        if kept.all():
            return self
        return self._replace(offsets=np.append(0, np.cumsum(kept))[self.offsets], values=self.values[kept])

    def places(self, rows: np.ndarray) -> "Ragged":
        """Where some rows' values are. Row −1 is empty."""
        starts = self.offsets[rows]
        lengths = (self.offsets[rows + 1] - starts).clip(min=0)
        offsets = np.append(0, np.cumsum(lengths))
        return Ragged(offsets, np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1]))

    def take(self, rows: np.ndarray) -> "Ragged":
        places = self.places(rows)
        return Ragged(places.offsets, self.values[places.values])

    def owners(self) -> np.ndarray:
        """The row of each value."""
        return np.repeat(np.arange(len(self.offsets) - 1), self.lengths)

    def ascending(self) -> "Ragged":
        """The same rows, each sorted. Values must not be negative."""
        return Ragged(self.offsets, np.sort(self.owners() << 32 | self.values).astype(np.int32))

    def to_arrow(self) -> pa.ListArray:
        return pa.ListArray.from_arrays(self.offsets.astype(np.int32), self.values)
