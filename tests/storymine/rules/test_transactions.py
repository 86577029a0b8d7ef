import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from storymine.rules.transactions import top_channels


def test_ties_go_to_the_lower_channel():
    assert top_channels(np.array([[1.0, 3, 1, 1, 5]]), 3).tolist() == [[0, 1, 4]]


@given(
    arrays(np.float32, st.tuples(st.integers(0, 5), st.integers(1, 9)), elements=st.integers(-2, 2)),
    st.integers(1, 12),
)
def test_channels_are_those_of_a_full_sort(vectors, top_k):
    expected = [sorted(sorted(range(len(v)), key=lambda c: (-v[c], c))[:top_k]) for v in vectors]
    found = top_channels(vectors, top_k)
    assert found.tolist() == expected
    assert found.dtype == np.int32
