"""The tensors that the story network reads, and how they are made from evidence columns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from storymine.schemas import CONCEPT
from storymine.store.arrays.matrices import Columns, to_matrix
from storymine.store.arrays.ragged import Ragged
from storymine.text.vocabulary import NO_CONCEPT, Vocabulary

Scope = Literal["photo", "story"] | None
"""Whose concepts a sentence attends to. None for a network that reads no concepts."""


@dataclass(frozen=True)
class Batch:
    """P photos, sequence after sequence. Nothing is padded to a fixed number of photos."""

    lengths: list[int]
    """The number of photos in each sequence."""
    vectors: Tensor
    """[P, width]"""
    concepts: Tensor
    """[U]: the distinct concept words of the batch."""
    concept_mask: Tensor
    """[P, U]: the concepts that each photo's sentence may attend to. Each photo has at least one."""
    concept_scores: Tensor
    """[P, U]: zero for a word that is not the photo's own concept."""
    global_nodes: Tensor
    """[P, width]"""
    objects: Tensor
    """[P, M, width]. A photo without objects has its global node in their place."""
    object_mask: Tensor
    """[P, M]"""
    labels: Tensor
    """[P, L]: the words of the objects' labels, padded with NO_CONCEPT. Only the search reads them."""

    @property
    def tensors(self) -> dict[str, Tensor]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Tensor)}

    @property
    def stories(self) -> list[range]:
        """The rows of each sequence."""
        return [range(*bounds) for bounds in pairwise(accumulate(self.lengths, initial=0))]

    @property
    def places(self) -> Tensor:
        """[P], on the CPU: each photo's position in its sequence."""
        return torch.cat([torch.arange(length) for length in self.lengths])

    def scores_by_word(self, words: int) -> Tensor:
        """[P, words]: each photo's concept score for each of the first `words` vocabulary ids."""
        scores = self.concept_scores
        # Scores are added rather than assigned, because padding repeats NO_CONCEPT.
        return scores.new_zeros(len(scores), words).index_add_(1, self.concepts, scores)

    def pinned(self) -> "Batch":
        """A copy in pinned memory, which a GPU can read asynchronously."""
        return self._each(Tensor.pin_memory)

    def to(self, like: Tensor) -> "Batch":
        """A copy on the device, and in the precision, of `like`."""
        moved = self._each(lambda tensor: tensor.to(like.device, non_blocking=True))
        return moved._each(lambda tensor: tensor.to(like) if tensor.is_floating_point() else tensor)

    def _each(self, change: Callable[[Tensor], Tensor]) -> "Batch":
        changed = {name: change(tensor) for name, tensor in self.tensors.items()}
        return replace(self, lengths=self.lengths, **changed)


class Encoded(NamedTuple):
    """A batch and its encoded photos, which are a decoder's input."""

    batch: Batch
    photos: Tensor
    """[P, hidden]: each photo on its own."""
    context: Tensor
    """[P, hidden]: each photo in the context of its sequence."""


def collate(photos: Columns, lengths: list[int], vocabulary: Vocabulary, scope: Scope) -> Batch:
    """Make a batch on the CPU from the evidence about sequences that have `lengths` photos each.

    An absent column gives tensors of width zero. Words that the vocabulary lacks are dropped.
    """
    count = sum(lengths)
    vectors = to_matrix(photos["vector"]).copy() if "vector" in photos else np.empty((count, 0), np.float32)
    pools = np.repeat(np.arange(len(lengths)), lengths) if scope == "story" else np.arange(count)
    concepts = _concepts(photos.get("concepts", pa.array([[]] * count, pa.list_(CONCEPT))), pools, vocabulary)
    nodes = Ragged(np.arange(count + 1), np.empty((count, 0), np.float16))
    if (graphs := photos.get("nodes", photos.get("global_node"))) is not None:
        nodes = Ragged(Ragged.offsets_of(graphs), to_matrix(graphs.flatten()))
    labels = _labels(photos["labels"], vocabulary) if "labels" in photos else np.empty((count, 0), np.int64)
    return Batch(lengths, *map(torch.from_numpy, (vectors, *concepts, *_graphs(nodes), labels)))


def _concepts(column: pa.Array, pools: np.ndarray, vocabulary: Vocabulary) -> tuple[np.ndarray, ...]:
    """`concepts`, `concept_mask` and `concept_scores`. Photos with one number in `pools` share concepts."""
    found = column.flatten()
    words = np.array([vocabulary.inputs_by_word.get(x, -1) for x in found.field("word").to_pylist()], int)
    known = words >= 0
    photos = Ragged(Ragged.offsets_of(column), words).owners()[known]
    empty = np.flatnonzero(np.bincount(pools[photos], minlength=pools[-1] + 1) == 0)
    numbers = np.append(words[known], np.full(len(empty), NO_CONCEPT))
    concepts, places = np.unique(numbers, return_inverse=True)
    mask = np.zeros((pools[-1] + 1, len(concepts)), bool)
    mask[np.append(pools[photos], empty), places] = True
    scores = np.zeros((len(pools), len(concepts)), np.float32)
    scores[photos, places[: len(photos)]] = found.field("score").to_numpy()[known]
    return concepts, mask[pools], scores


def _graphs(nodes: Ragged) -> tuple[np.ndarray, ...]:
    """`global_nodes`, `objects` and `object_mask`, from each photo's nodes with the global node first."""
    first_objects = nodes.offsets[:-1] + (nodes.lengths > 1)
    counts = nodes.offsets[1:] - first_objects
    mask = np.arange(counts.max()) < counts[:, None]
    # The padding repeats a photo's first object, and is masked.
    objects = nodes.values[first_objects[:, None] + np.arange(counts.max()) * mask]
    return nodes.values[nodes.offsets[:-1]], objects, mask


def _labels(column: pa.Array, vocabulary: Vocabulary) -> np.ndarray:
    rows = list(map(vocabulary.encode_labels, column.to_pylist()))
    width = max(map(len, rows))
    return np.array([[*row, *[NO_CONCEPT] * (width - len(row))] for row in rows], np.int64)


def by_form(scores: Tensor, lemmas: Tensor) -> Tensor:
    """[P, inputs] to [P, outputs]: give each output word the higher of its own score and its lemma's."""
    return torch.maximum(scores[:, : len(lemmas)], scores.index_select(1, lemmas))
