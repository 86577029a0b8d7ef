"""Small random story networks, and VSCMR's equations written for one sentence and one word at a time."""

import numpy as np
import torch

from storymine.conf.settings import Network
from storymine.models.batch import Photo
from storymine.models.writers.word_level.network import Design, StoryNetwork
from storymine.text.vocabulary import END, NO_CONCEPT, UNKNOWN, Vocabulary

VOCABULARY = Vocabulary(list("abcdef"), concept_only=list("xyz"))
WIDTH = 5


def random_network(seed, scope):
    torch.manual_seed(seed)
    design = Design(
        network=Network(hidden=8, embedding=6, output=7, shortcut=seed % 2 == 0),
        feature_width=WIDTH,
        concept_scope=scope,
    )
    network = StoryNetwork(design, VOCABULARY).eval()
    with torch.no_grad():
        network.decoder.embed.weight *= 2
        network.decoder.output[-1].weight *= 6  # so that words differ in probability, and sentences in length
    return network


def random_sequences(seed):
    random = np.random.default_rng(seed)
    return [
        [
            Photo(
                random.normal(size=WIDTH).astype(np.float32),
                VOCABULARY.encode_concepts(
                    random.choice(list("abxyz"), random.integers(0, 4), replace=False)
                ),
            )
            for _ in range(random.integers(1, 5))
        ]
        for _ in range(random.integers(1, 5))
    ]


def plain_writers(network, sequence):
    """For each photo: its first state, and a function from (word, state) to (log probabilities, state)."""
    decoder, scope = network.decoder, network.design.concept_scope
    photos = network.photo_encoder(network.collate([sequence]))
    contexts = torch.relu(photos + network.album_encoder.project(network.album_encoder.gru(photos)[0]))
    blocks = [decoder.word_gates, decoder.context_gates, *([decoder.concept_gates] if scope else [])]
    weights = torch.cat([block.weight for block in blocks], 1), decoder.state_gates.weight
    biases = decoder.context_gates.bias, decoder.state_gates.bias

    def writer(first, context, concepts):
        def write(word, state):
            inputs = [decoder.embed.weight[word], context]
            if scope:
                embedded = [decoder.embed.weight[concept] for concept in concepts or [NO_CONCEPT]]
                attention = torch.stack(
                    [state @ decoder.attention.bilinear(e) / len(state) ** 0.5 for e in embedded]
                ).softmax(0)
                attended = sum(share * e for share, e in zip(attention, embedded, strict=True))
                inputs.append(torch.tanh(decoder.attention.value(attended)))
            state = torch.gru_cell(torch.cat(inputs)[None], state[None], *weights, *biases)[0]
            hidden = decoder.state_output(state) + (decoder.shortcut(first) if decoder.shortcut else 0)
            return decoder.output(hidden).log_softmax(0), state

        return first, write

    pooled = {concept for photo in sequence for concept in photo.concepts}
    return [
        writer(decoder.first_state(vector), context, pooled if scope == "story" else photo.concepts)
        for photo, vector, context in zip(sequence, photos, contexts, strict=True)
    ]


def plain_beam_search(state, write, beam, max_tokens):
    live, ended = [(0.0, [END], state)], []
    while live:
        grown = []
        for score, words, state in live:
            log_probabilities, state = write(words[-1], state)
            allowed = set(range(len(log_probabilities))) - {UNKNOWN, NO_CONCEPT}
            if len(words) == 1:
                allowed -= {END}
            elif len(words) > max_tokens:
                allowed = {END}
            grown += [(score + log_probabilities[word].item(), [*words, word], state) for word in allowed]
        kept = sorted(grown, key=lambda each: -each[0])[: beam - len(ended)]
        ended += [each for each in kept if each[1][-1] == END]
        live = [each for each in kept if each[1][-1] != END]
    return max(ended, key=lambda each: each[0] / (len(each[1]) - 1))[1][1:-1]
