import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from storymine.store.arrays.ragged import Ragged

WORDS = st.sampled_from(["dog", "cat", "sea", "sky"])


@given(rows=st.lists(st.lists(WORDS)), known=st.lists(WORDS, unique=True), coded=st.booleans())
def test_positions_are_those_of_the_known_items_however_they_are_spelled(rows, known, coded):
    lists = pa.array([["sky"], *rows], pa.list_(pa.string()))
    if coded:
        lists = pa.ListArray.from_arrays(lists.offsets, lists.values.dictionary_encode())
    found = Ragged.positions(lists.slice(1), pa.array(known, pa.string()))
    assert found.to_arrow().to_pylist() == [[known.index(w) for w in row if w in known] for row in rows]
