import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn.utils.rnn import pad_sequence

from storymine.models.cuda_graphs import bucket, loss_and_gradient
from storymine.models.writers.word_level.padding import pad
from storymine.text.vocabulary import END
from tests.plain_story_network import (
    VOCABULARY,
    WIDTH,
    Photo,
    batch_of,
    plain_writers,
    random_network,
    random_sequences,
)

SCOPES = st.sampled_from([None, "photo", "story"])


def loss_of(network, sequences, sentences, sampling=0.0):
    targets = pad_sequence([torch.tensor(sentence) for sentence in sentences], batch_first=True)
    return network(batch_of(network, sequences), targets, torch.tensor(list(map(len, sentences))), sampling)


def padded_loss_of(network, sequences, sentences, sampling=0.0):
    batch, lengths = batch_of(network, sequences), torch.tensor(list(map(len, sentences)))
    targets = pad_sequence([torch.tensor(sentence) for sentence in sentences], batch_first=True)
    return network.padded_loss(pad(batch, targets, lengths, sampling, 3), batch.lengths, sampling > 0)


FAST = pytest.mark.parametrize("fast_loss", [loss_of, padded_loss_of])


def plain_loss(network, sequences, sentences, next_input):
    loss = 0
    writers = [writer for sequence in sequences for writer in plain_writers(network, sequence)]
    for (state, write), sentence in zip(writers, sentences, strict=True):
        word = END
        for target in sentence:
            log_probabilities, state = write(word, state)
            loss, word = loss - log_probabilities[target], next_input(target, log_probabilities)
    return loss


def random_sentences(seed, sequences):
    random = np.random.default_rng(seed)
    return [
        [*random.integers(1, VOCABULARY.outputs, random.integers(0, 6)).tolist(), END]
        for sequence in sequences
        for _ in sequence
    ]


@FAST
@settings(max_examples=30)
@given(st.integers(0, 10**6), SCOPES)
def test_the_loss_and_its_gradients_equal_the_equations_word_by_word(fast_loss, seed, scope):
    network, sequences = random_network(seed, scope), random_sequences(seed)
    sentences = random_sentences(seed, sequences)
    fast = fast_loss(network, sequences, sentences)
    plain = plain_loss(network, sequences, sentences, lambda target, _: target)
    torch.testing.assert_close(fast, plain)
    gradients = (torch.autograd.grad(loss, list(network.parameters())) for loss in (fast, plain))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


@FAST
@pytest.mark.parametrize("seed", range(5))
def test_full_scheduled_sampling_feeds_the_model_its_own_words(fast_loss, seed):
    network, sequences = random_network(seed, "photo"), random_sequences(seed)
    with torch.no_grad():
        network.decoder.output[-1].weight *= 1e4  # a sample is then the likeliest word
    sentences = random_sentences(seed, sequences)
    plain = plain_loss(network, sequences, sentences, lambda _, log_probabilities: log_probabilities.argmax())
    torch.testing.assert_close(
        fast_loss(network, sequences, sentences, sampling=1.0), plain, rtol=1e-4, atol=0
    )


def test_every_parameter_has_a_gradient_when_no_photo_has_a_concept():
    network = random_network(0, "photo")
    loss_of(network, [[Photo(np.ones(WIDTH, np.float32))]], [[END]]).backward()
    assert all(weight.grad is not None and weight.grad.isfinite().all() for weight in network.parameters())


@pytest.mark.parametrize("seed", range(3))
def test_what_a_cuda_graph_would_record_is_the_packed_loss_and_gradient(seed):
    network, sequences = random_network(seed, "story"), [random_sequences(seed)[0]] * 2
    sentences = random_sentences(seed, sequences)
    found = loss_and_gradient(network, lambda _: padded_loss_of(network, sequences, sentences), {})
    assert all(weight.grad is None for weight in network.parameters())
    (loss := loss_of(network, sequences, sentences)).backward()
    gradient = torch.cat([weight.grad.flatten() for weight in network.parameters()])
    torch.testing.assert_close(found, (loss.detach(), gradient), atol=1e-4, rtol=1e-4)


def test_buckets_hold_their_sizes_and_are_few():
    assert all(size <= bucket(size, 4) < 1.25 * size + 1 for size in range(1, 5000))
    assert {bucket(size, 4) for size in range(2049, 4097)} == {2560, 3072, 3584, 4096}
