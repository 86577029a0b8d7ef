from itertools import product

import pytest
import torch

from storymine.models.search.guided_search import guided_search
from storymine.text.vocabulary import END
from tests.plain_story_network import VOCABULARY, batch_of, plain_writers, random_network, random_sequences

A, B, C, *OTHERS = map(VOCABULARY.number, VOCABULARY.written)


def plain_score(state, write, words):
    total = 0
    for last, word in zip([END, *words], [*words, END], strict=True):
        log_probabilities, state = write(last, state)
        total += log_probabilities[word].item()
    return total / (len(words) + 1)


@pytest.mark.parametrize(("seed", "required"), list(enumerate([set(), {A}, {A, B}, {A, B, C}])))
def test_a_wide_beam_ranks_all_sentences_that_meet_the_wishes_and_a_narrow_one_finds_some(seed, required):
    network, sequence = random_network(seed, "photo"), random_sequences(seed)[0][:1]
    batch, (writer,) = batch_of(network, [sequence]), plain_writers(network, sequence)
    allowed = [
        words for size in (1, 2, 3) for words in product((A, B, C), repeat=size) if required <= set(words)
    ]
    scores = {words: plain_score(*writer, words) for words in allowed}
    start = torch.tensor([[END]]), torch.tensor([0])
    wide, narrow = (
        guided_search(network.cursor(batch, *start), beam, 3, frozenset(required), OTHERS) for beam in (99, 1)
    )
    assert [each.words for each in wide] == sorted(scores, key=scores.get, reverse=True)
    assert narrow
    assert [each.score for each in narrow] == pytest.approx([scores[each.words] for each in narrow], abs=1e-5)


def test_the_traced_attention_is_that_of_the_state_before_each_word():
    network, sequence = random_network(3, "story"), max(random_sequences(3), key=len)
    batch, decoder = batch_of(network, [sequence]), network.decoder
    traced = network.concept_attention(batch, torch.tensor([[B, A, C, END]] * len(sequence)), 0)
    (state, write), keys = (
        plain_writers(network, sequence)[0],
        decoder.cell.attention.bilinear(decoder.embed(batch.concepts)),
    )
    assert len(keys) > 1
    for last, weights in zip([END, B, A], traced, strict=True):
        torch.testing.assert_close(weights, (keys @ state / len(state) ** 0.5).softmax(0))
        state = write(last, state)[1]
