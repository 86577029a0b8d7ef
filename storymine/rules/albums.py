"""Batches of photos that never cut an album in two."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def whole_albums(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[pa.RecordBatch, np.ndarray]]:
    """Regroup batches, sorted by `dataset` and `album_id`, into whole albums.

    Each has its albums' offsets.
    """
    unfinished: list[pa.RecordBatch] = []
    for batch in batches:
        rows = pa.concat_batches([*unfinished, batch])
        changes = [pc.not_equal(rows[key][1:], rows[key][:-1]) for key in ("dataset", "album_id")]
        offsets = np.append(0, np.flatnonzero(pc.or_(*changes)) + 1)
        if offsets[-1]:
            yield rows[: offsets[-1]], offsets
        unfinished = [rows[offsets[-1] :]]
    for rows in unfinished:
        yield rows, np.array([0, len(rows)])
