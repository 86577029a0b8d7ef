"""Adding up arrays over the rows of a DataFrame."""

from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame
from safetensors.numpy import load, save

from storymine.errors import InputError
from storymine.store.arrays.sums import Sums, require_narrow, total


def summed(rows: DataFrame, measure: Callable[[pa.RecordBatch], Sums]) -> Sums:
    """The total of `measure` over all batches. The driver takes the partitions' totals one at a time."""

    def add(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        yield pa.record_batch([[save(total(map(measure, filter(len, batches))))]], ["sums"])

    parts = rows.mapInArrow(add, "sums binary").persist(StorageLevel.DISK_ONLY)
    parts.count()  # computes the partitions in parallel, which the iterator below would not
    return total(load(bytes(row.sums)) for row in parts.toLocalIterator())


def require_vectors(photos: DataFrame) -> None:
    """Raise `InputError` if there are no training photos, or if their vectors are too wide to fit."""
    if (first := photos.select("vector").first()) is None:
        raise InputError("No photo of the train split has both a vector and text. See `storymine status`.")
    require_narrow(len(first.vector))
