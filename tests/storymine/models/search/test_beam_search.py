import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from storymine.models.search.beam_search import largest
from tests.plain_story_network import (
    VOCABULARY,
    batch_of,
    plain_beam_search,
    plain_writers,
    random_network,
    random_sequences,
)


@settings(max_examples=40)
@given(
    st.integers(0, 10**6),
    st.sampled_from([None, "photo", "story"]),
    st.sampled_from([1, 3, 12]),
    st.integers(1, 6),
)
def test_batched_search_finds_the_sentences_of_a_search_for_one_at_a_time(seed, scope, beam, max_tokens):
    network, sequences = random_network(seed, scope), random_sequences(seed)
    with torch.no_grad():
        expected = [
            [
                VOCABULARY.decode(plain_beam_search(*writer, beam, max_tokens))
                for writer in plain_writers(network, photos)
            ]
            for photos in sequences
        ]
    assert network.tell(batch_of(network, sequences), beam, max_tokens) == expected


@given(st.integers(0, 10**6), st.integers(1, 700), st.integers(1, 5))
def test_the_largest_values_by_blocks_are_those_of_topk(seed, size, count):
    values = torch.rand(2, 3, size, generator=torch.Generator().manual_seed(seed), dtype=torch.float64)
    torch.testing.assert_close(tuple(largest(values, count)), tuple(values.topk(min(count, size))))
