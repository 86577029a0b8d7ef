"""Seeded stories with the shape of VIST's: five photos, its sentence lengths and its vocabulary's size."""

import numpy as np
import torch
from torch import Tensor

from storymine.conf.settings import Network
from storymine.models.batch import Photo
from storymine.models.writers.word_level.network import Design, GraphInput, StoryNetwork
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


def paper_network(node_width: int = 0, **sizes: float) -> StoryNetwork:
    torch.manual_seed(0)
    graph = (
        GraphInput(view="objects", width=node_width, max_objects=16, embedded=True) if node_width else None
    )
    design = Design(network=Network(**sizes), feature_width=WIDTH, graph=graph, concept_scope="story")
    network = StoryNetwork(design, VOCABULARY)
    network.use_cuda_graphs()
    return network


@torch.no_grad()
def talking_network() -> StoryNetwork:
    """Random weights, but for one unit that counts the words and ends sentences at about VIST's lengths."""
    network = paper_network().eval()
    decoder, hidden = network.decoder, network.design.network.hidden
    output, clock = decoder.output[-1], [0, hidden, 2 * hidden]
    for gates in (decoder.word_gates, decoder.context_gates, decoder.concept_gates, decoder.state_gates):
        gates.weight[clock] = 0
    decoder.state_gates.bias[clock] = 0
    decoder.context_gates.bias[clock] = torch.tensor([0, 2.7, 9])
    decoder.state_output.weight[0] = decoder.shortcut.weight[0] = decoder.state_output.bias[0] = 0
    decoder.state_output.weight[0, 0] = 1
    output.weight *= 12
    output.weight[:, 0] = output.weight[END] = 0
    output.weight[END, 0], output.bias[END] = 60, -25
    return network
