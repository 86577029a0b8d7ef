"""Parcels: many transactions serialised into one binary value.

Spark passes a binary value as it is, whereas it converts every item of a list column to and from Python.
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
    """Each photo's channel ranks, ascending. Rank 0 is the rarest frequent channel."""
    words: Ragged
    """Each photo's words, as indices into the list of frequent words."""

    @classmethod
    def of(cls, rows: pa.Table) -> "Photos":
        albums = rows["album"].to_numpy().astype(np.int64)
        return cls(albums, Ragged.of(rows["channels"]), Ragged.of(rows["words"]))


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
    """Pack batches of `album`, `channels` and `words` into `PARCELS`, with the words dictionary-encoded."""
    for batch in batches:
        words = pa.ListArray.from_arrays(batch["words"].offsets, batch["words"].values.dictionary_encode())
        rows = batch.select(["album", "channels"]).append_column("words", words)
        yield pa.record_batch([[pack(rows)]], PARCELS)


def count_items(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Yield rows of `ITEM_COUNTS`: the photos with each channel, word and number of channels."""
    totals = ITEM_COUNTS.empty_table()
    for rows in unpack(batches):
        items = rows["channels"].flatten(), rows["words"].flatten(), pc.list_value_length(rows["channels"])
        counted = [totals]
        for field, values in zip(ITEM_COUNTS, items, strict=False):
            schema = pa.schema([field, ITEM_COUNTS[-1]])
            counted.append(pa.table(pc.value_counts(values).flatten(), schema.names).cast(schema))
        summed = pa.concat_tables(counted, promote_options="default").group_by(ITEM_COUNTS.names[:-1])
        totals = summed.aggregate([("photos", "sum")]).rename_columns(ITEM_COUNTS.names)
    yield from totals.to_batches()
