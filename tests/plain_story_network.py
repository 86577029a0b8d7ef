"""Small random story networks, and VSCMR's equations written for one sentence and one word at a time."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import torch

from storymine.conf.settings import Decoding, Network
from storymine.models.writers.word_level.design import Design
from storymine.models.writers.word_level.writer import Config, WordLevelWriter
from storymine.schemas import CONCEPT
from storymine.store.arrays.matrices import from_matrices, from_matrix
from storymine.text.vocabulary import END, NO_CONCEPT, UNKNOWN, Vocabulary

VOCABULARY = Vocabulary(list("abcdef"), concept_only=list("xyz"))
WIDTH = 5


@dataclass(frozen=True)
class Photo:
    """One photo's evidence. Concepts and labels are vocabulary ids, and a concept's score defaults to 1."""

    vector: np.ndarray
    concepts: tuple[int, ...] = ()
    nodes: np.ndarray | None = None
    scores: tuple[float, ...] = ()
    labels: tuple[int, ...] = ()


def columns_of(vocabulary, photos):
    def concepts(photo):
        pairs = zip(vocabulary.tokens(photo.concepts), photo.scores or [1] * len(photo.concepts), strict=True)
        return [{"word": word, "score": score} for word, score in pairs]

    columns = {
        "vector": from_matrix(np.stack([photo.vector for photo in photos])),
        "concepts": pa.array(map(concepts, photos), pa.list_(CONCEPT)),
        "labels": pa.array([vocabulary.tokens(photo.labels) for photo in photos], pa.list_(pa.string())),
    }
    if photos[0].nodes is not None:
        columns["nodes"] = from_matrices([photo.nodes for photo in photos])
    return columns


def batch_of(network, sequences):
    columns = columns_of(network.vocabulary, [photo for sequence in sequences for photo in sequence])
    return network.collate(columns, list(map(len, sequences))).to(network.like)


def random_writer(seed, scope):
    torch.manual_seed(seed)
    design = Design(
        network=Network(hidden=8, embedding=6, output=7, shortcut=seed % 2 == 0),
        feature_width=WIDTH,
        concept_scope=scope,
    )
    writer = WordLevelWriter(Config(design=design, decoding=Decoding(beam=2), max_tokens=5), VOCABULARY)
    decoder = writer.network.eval().decoder
    with torch.no_grad():
        decoder.embed.weight *= 2
        decoder.output[-1].weight *= 6  # so that words differ in probability, and sentences in length
    return writer


def random_network(seed, scope):
    return random_writer(seed, scope).network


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
    decoder, cell, scope = network.decoder, network.decoder.cell, network.concept_scope
    photos = network.photo_encoder(batch_of(network, [sequence]))
    contexts = torch.relu(photos + network.album_encoder.project(network.album_encoder.gru(photos)[0]))
    blocks = [cell.read_words, cell.read_context, *([cell.concept_gates] if scope else [])]
    weights = torch.cat([block.weight for block in blocks], 1), cell.state_gates.weight
    biases = cell.read_context.bias, cell.state_gates.bias

    def writer(first, context, concepts):
        def write(word, state):
            inputs = [decoder.embed.weight[word], context]
            if scope:
                embedded = [decoder.embed.weight[concept] for concept in concepts or [NO_CONCEPT]]
                attention = torch.stack(
                    [state @ cell.attention.bilinear(e) / len(state) ** 0.5 for e in embedded]
                ).softmax(0)
                attended = sum(share * e for share, e in zip(attention, embedded, strict=True))
                inputs.append(torch.tanh(cell.attention.value(attended)))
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
