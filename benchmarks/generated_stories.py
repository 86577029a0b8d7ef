"""Seeded stories with the shape of VIST's: five photos, its sentence lengths and its vocabulary's size."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from storymine.conf.settings import Network
from storymine.models.batch import Batch
from storymine.models.writers.word_level.design import Design, GraphInput
from storymine.models.writers.word_level.network import StoryNetwork
from storymine.schemas import CONCEPT
from storymine.store.arrays.matrices import from_matrices, from_matrix
from storymine.text.vocabulary import END, NO_CONCEPT, Vocabulary

PHOTOS, WORDS, CONCEPT_WORDS, WIDTH, MAX_TOKENS = 5, 9837, 2000, 2048, 30
STORIES = {"train": 40_098, "val": 4988}
VOCABULARY = Vocabulary([f"w{number}" for number in range(WORDS)])
# VIST's training sentences with 1, 2, ... and 30 or more tokens, in a thousand.
_LENGTHS = np.array(
    [
        0,
        1,
        3,
        13,
        34,
        53,
        75,
        95,
        103,
        99,
        97,
        85,
        70,
        56,
        47,
        37,
        29,
        22,
        19,
        15,
        11,
        8,
        6,
        5,
        4,
        3,
        2,
        2,
        2,
        7,
    ]
)


class Photo(NamedTuple):
    vector: np.ndarray
    concepts: tuple[int, ...]
    nodes: np.ndarray


def sentence_lengths(random: np.random.Generator, count: int) -> np.ndarray:
    return 1 + random.choice(len(_LENGTHS), count, p=_LENGTHS / _LENGTHS.sum())


def zipf(random: np.random.Generator, words: int, shape: int | tuple[int, ...]) -> np.ndarray:
    """Numbers below `words`, each about as likely as the inverse of its rank."""
    return ((words + 1) ** random.random(shape)).astype(np.int64) - 1


def sequences(random: np.random.Generator, count: int, node_width: int = 0) -> list[list[Photo]]:
    def photo() -> Photo:
        concepts = NO_CONCEPT + 1 + np.unique(zipf(random, CONCEPT_WORDS, random.integers(12)))
        nodes = random.random((random.integers(1, 10), node_width)).astype(np.float16)
        return Photo(random.random(WIDTH, np.float32), tuple(concepts.tolist()), nodes)

    return [[photo() for _ in range(PHOTOS)] for _ in range(count)]


def sentences(random: np.random.Generator, count: int) -> tuple[Tensor, Tensor]:
    """Targets padded with END, and their lengths with one END."""
    lengths = sentence_lengths(random, count)
    words = NO_CONCEPT + 1 + zipf(random, WORDS, (count, lengths.max() + 1))
    targets = np.where(np.arange(words.shape[1]) < lengths[:, None], words, END)
    return torch.from_numpy(targets), torch.from_numpy(lengths + 1)


def batch_of(network: StoryNetwork, stories: list[list[Photo]]) -> Batch:
    photos = [photo for story in stories for photo in story]
    concepts = [[{"word": word, "score": 1.0} for word in VOCABULARY.tokens(x.concepts)] for x in photos]
    columns = {
        "vector": from_matrix(np.stack([photo.vector for photo in photos])),
        "concepts": pa.array(concepts, pa.list_(CONCEPT)),
    }
    if photos[0].nodes.size:
        columns["nodes"] = from_matrices([photo.nodes for photo in photos])
    return network.collate(columns, list(map(len, stories))).to(network.like)


def paper_network(node_width: int = 0, **sizes: float) -> StoryNetwork:
    torch.manual_seed(0)
    graph = GraphInput(view="objects", width=node_width, max_objects=16) if node_width else None
    design = Design(network=Network(**sizes), feature_width=WIDTH, graph=graph, concept_scope="story")
    network = design.build(VOCABULARY)
    network.use_cuda_graphs(graph.max_objects if graph else 1)
    return network


@torch.no_grad()
def talking_network() -> StoryNetwork:
    """Random weights, except one unit that counts the words and ends sentences at about VIST's lengths."""
    network = paper_network().eval()
    decoder, cell = network.decoder, network.decoder.cell
    output, clock = decoder.output[-1], [0, decoder.hidden, 2 * decoder.hidden]
    for gates in (cell.read_words, cell.read_context, cell.concept_gates, cell.state_gates):
        gates.weight[clock] = 0
    cell.state_gates.bias[clock] = 0
    cell.read_context.bias[clock] = torch.tensor([0, 2.7, 9])
    decoder.state_output.weight[0] = decoder.shortcut.weight[0] = decoder.state_output.bias[0] = 0
    decoder.state_output.weight[0, 0] = 1
    output.weight *= 12
    output.weight[:, 0] = output.weight[END] = 0
    output.weight[END, 0], output.bias[END] = 60, -25
    return network
