from itertools import groupby, pairwise

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from storymine.rules.albums import whole_albums

KEYS = st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from("pqr")), min_size=1).map(sorted)


@given(KEYS, st.integers(1, 6))
def test_no_album_is_cut_by_a_batch_boundary(keys, batch_size):
    table = pa.Table.from_pylist([{"dataset": dataset, "album_id": album} for dataset, album in keys])
    albums = [
        [tuple(row.values()) for row in batch[start:end].to_pylist()]
        for batch, offsets in whole_albums(table.to_batches(batch_size))
        for start, end in pairwise(offsets)
    ]
    assert albums == [list(album) for _, album in groupby(keys)]
