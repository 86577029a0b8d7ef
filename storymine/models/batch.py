"""What the story network sees of some photo sequences."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from storymine.store.arrays.matrices import Columns, to_matrix
from storymine.store.arrays.ragged import Ragged
from storymine.text.vocabulary import NO_CONCEPT, Vocabulary

NO_VECTOR, NO_NODES = np.empty(0, np.float32), np.empty((1, 0), np.float16)


@dataclass(frozen=True, slots=True)
class Photo:
    """What a model does not use may be left empty."""

    vector: np.ndarray = field(default_factory=lambda: NO_VECTOR)
    concepts: tuple[int, ...] = ()
    nodes: np.ndarray = field(default_factory=lambda: NO_NODES)
    """[1 + objects, width]: region features or graph embeddings, the global node first."""
    scores: tuple[float, ...] = ()
    """One for each concept. Without them, each has a score of 1."""
    labels: tuple[int, ...] = ()
    """The words of its objects' labels. The network never reads them: they only steer the search."""


class PhotoColumns(NamedTuple):
    """Many photos, with one row each."""

    vectors: np.ndarray
    concepts: Ragged
    nodes: Ragged
    scores: np.ndarray
    """One for each value of `concepts`."""
    labels: Ragged

    @classmethod
    def of(cls, photos: Sequence[Photo]) -> "PhotoColumns":
        return cls(
            np.stack([photo.vector for photo in photos]),
            Ragged.stacked([np.array(photo.concepts, np.int64) for photo in photos]),
            Ragged.stacked([photo.nodes for photo in photos]),
            np.array([x for photo in photos for x in photo.scores or [1] * len(photo.concepts)], np.float32),
            Ragged.stacked([np.array(photo.labels, np.int64) for photo in photos]),
        )

    @classmethod
    def from_evidence(cls, columns: Columns, vocabulary: Vocabulary) -> "PhotoColumns":
        """From Arrow's evidence columns. Those that are absent stay empty, and unknown words are dropped."""
        count = len(next(iter(columns.values())))
        vectors, scores = np.empty((count, 0), np.float32), np.empty(0, np.float32)
        concepts = labels = Ragged(np.zeros(count + 1, np.int64), np.empty(0, np.int64))
        nodes = Ragged(np.arange(count + 1), NO_NODES.repeat(count, 0))
        if "vector" in columns:
            vectors = to_matrix(columns["vector"]).copy()
        if (graphs := columns.get("nodes", columns.get("global_node"))) is not None:
            nodes = Ragged(Ragged.offsets_of(graphs), to_matrix(graphs.flatten()))
        if "concepts" in columns:
            found = columns["concepts"].flatten()
            numbers = np.array(
                [vocabulary.inputs_by_word.get(x, -1) for x in found.field("word").to_pylist()], int
            )
            concepts = Ragged(Ragged.offsets_of(columns["concepts"]), numbers).where(numbers >= 0)
            scores = found.field("score").to_numpy()[numbers >= 0]
        if "labels" in columns:
            encoded = map(vocabulary.encode_labels, columns["labels"].to_pylist())
            labels = Ragged.stacked([np.array(each, np.int64) for each in encoded])
        return cls(vectors, concepts, nodes, scores, labels)


@dataclass(frozen=True)
class Batch:
    """P photos, sequence after sequence. Nothing is padded to a fixed number of photos."""

    lengths: list[int]
    """Photos in each sequence."""
    vectors: Tensor
    """[P, width]"""
    concepts: Tensor
    """[U]: the distinct concept words of the batch."""
    concept_mask: Tensor
    """[P, U]: those that each photo's sentence may attend to; at least one."""
    global_nodes: Tensor
    """[P, width]"""
    objects: Tensor
    """[P, M, width]. A photo without objects has its global node in their place."""
    object_mask: Tensor
    """[P, M]"""
    concept_scores: Tensor
    """[P, U]: zero for a word that is not the photo's own concept."""
    labels: Tensor
    """[P, L]: `Photo.labels`, padded with NO_CONCEPT."""

    @property
    def tensors(self) -> dict[str, Tensor]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Tensor)}

    @property
    def stories(self) -> list[range]:
        """The rows of each sequence."""
        return [range(*bounds) for bounds in pairwise(accumulate(self.lengths, initial=0))]

    @property
    def places(self) -> Tensor:
        """[P], on the CPU: each photo's place in its sequence."""
        return torch.cat([torch.arange(length) for length in self.lengths])

    def scores_by_word(self, words: int) -> Tensor:
        """[P, words]: each photo's score for each of the first `words` numbers."""
        scores = self.concept_scores
        # Added, because padding repeats NO_CONCEPT.
        return scores.new_zeros(len(scores), words).index_add_(1, self.concepts, scores)

    def pinned(self) -> "Batch":
        """In memory that a GPU can copy from while the CPU goes on."""
        return self._each(Tensor.pin_memory)

    def to(self, like: Tensor) -> "Batch":
        """With the device and precision of `like`."""
        moved = self._each(lambda tensor: tensor.to(like.device, non_blocking=True))
        return moved._each(lambda tensor: tensor.to(like) if tensor.is_floating_point() else tensor)

    def _each(self, change: Callable[[Tensor], Tensor]) -> "Batch":
        changed = {name: change(tensor) for name, tensor in self.tensors.items()}
        return replace(self, lengths=self.lengths, **changed)


class Encoded(NamedTuple):
    """What a decoder writes from."""

    batch: Batch
    photos: Tensor
    """[P, hidden]: each photo on its own."""
    context: Tensor
    """[P, hidden]: each photo in the context of its sequence."""


def collate(photos: PhotoColumns, lengths: list[int], scope: Literal["photo", "story"] | None) -> Batch:
    """A batch on the CPU, from the photos of sequences with these `lengths`."""
    count, nodes = len(photos.vectors), photos.nodes
    pools = np.repeat(np.arange(len(lengths)), lengths) if scope == "story" else np.arange(count)
    owners = pools[photos.concepts.owners()]
    without = np.flatnonzero(np.bincount(owners, minlength=pools[-1] + 1) == 0)
    words = np.append(photos.concepts.values, np.full(len(without), NO_CONCEPT))
    concepts, columns = np.unique(words, return_inverse=True)
    concept_mask = np.zeros((pools[-1] + 1, len(concepts)), bool)
    concept_mask[np.append(owners, without), columns] = True

    scores = np.zeros((count, len(concepts)), np.float32)
    scores[photos.concepts.owners(), columns[: len(owners)]] = photos.scores
    labels = np.full((count, photos.labels.lengths.max()), NO_CONCEPT)
    labels[np.arange(labels.shape[1]) < photos.labels.lengths[:, None]] = photos.labels.values

    first_objects = nodes.offsets[:-1] + (nodes.lengths > 1)
    counts = nodes.offsets[1:] - first_objects
    object_mask = np.arange(counts.max()) < counts[:, None]
    # The padding repeats a photo's first object, and is masked.
    objects = nodes.values[first_objects[:, None] + np.arange(counts.max()) * object_mask]
    global_nodes = nodes.values[nodes.offsets[:-1]]
    arrays = photos.vectors, concepts, concept_mask[pools], global_nodes, objects, object_mask, scores, labels
    return Batch(lengths, *map(torch.from_numpy, arrays))


def by_form(scores: Tensor, lemmas: Tensor) -> Tensor:
    """[P, inputs] to [P, outputs]: each written word's own score or its lemma's, whichever is higher."""
    return torch.maximum(scores[:, : len(lemmas)], scores.index_select(1, lemmas))
