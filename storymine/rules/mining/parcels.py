"""Many transactions in one binary value.

Spark moves a value as it is, where it would convert every item of every row on each way to and from Python.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from storymine.store.arrays.ragged import Ragged

PARCELS = pa.schema({"parcel": pa.binary()})
ITEM_COUNTS = pa.schema(
    {"channel": pa.int32(), "word": pa.string(), "length": pa.int32(), "photos": pa.int64()}
)


class Photos(NamedTuple):
    """Transactions as the kernels read them."""

    albums: np.ndarray
    channels: Ragged
    """Ranks, ascending: 0 is the rarest frequent channel."""
    words: Ragged
    """Positions among the frequent words."""

    @classmethod
    def of(cls, rows: pa.Table) -> "Photos":
        return cls(
            rows["album"].to_numpy().astype(np.int64), Ragged.of(rows["channels"]), Ragged.of(rows["words"])
        )


def pack(rows: pa.RecordBatch) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as writer:
        writer.write_batch(rows)
    return sink.getvalue().to_pybytes()


def unpack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """The rows inside the batches' `parcel` column."""
    for batch in batches:
        for parcel in batch["parcel"]:
            yield from pa.ipc.open_stream(parcel.as_buffer())


def pack_transactions(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Rows of `PARCELS` from those of `album`, `channels` and `words`. A parcel spells each word once."""
    for batch in batches:
        words = pa.ListArray.from_arrays(batch["words"].offsets, batch["words"].values.dictionary_encode())
        rows = batch.select(["album", "channels"]).append_column("words", words)
        yield pa.record_batch([[pack(rows)]], PARCELS)


def count_items(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Rows of `ITEM_COUNTS`: the photos with a channel, with a word, or with a number of channels."""
    totals = ITEM_COUNTS.empty_table()
    for rows in unpack(batches):
        items = rows["channels"].flatten(), rows["words"].flatten(), pc.list_value_length(rows["channels"])
        counted = [
            pa.table(pc.value_counts(values).flatten(), [name, "photos"]).cast(
                pa.schema([field, ITEM_COUNTS[-1]])
            )
            for name, field, values in zip(ITEM_COUNTS.names, ITEM_COUNTS, items, strict=False)
        ]
        summed = pa.concat_tables([totals, *counted], promote_options="default").group_by(
            ITEM_COUNTS.names[:-1]
        )
        totals = summed.aggregate([("photos", "sum")]).rename_columns(ITEM_COUNTS.names)
    yield from totals.to_batches()
