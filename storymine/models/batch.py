"""What the story network sees of some photo sequences."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from storymine.text.vocabulary import NO_CONCEPT

NO_VECTOR, NO_NODES = np.empty(0, np.float32), np.empty((1, 0), np.float16)


@dataclass(frozen=True, slots=True)
class Photo:
    """What a model does not use may be left empty."""

    vector: np.ndarray = field(default_factory=lambda: NO_VECTOR)
    concepts: tuple[int, ...] = ()
    nodes: np.ndarray = field(default_factory=lambda: NO_NODES)
    """[1 + objects, width]: region features or graph embeddings, the global node first."""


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


def collate(sequences: Sequence[Sequence[Photo]], scope: Literal["photo", "story"], like: Tensor) -> Batch:
    """A batch with the device and precision of `like`."""
    photos = [photo for sequence in sequences for photo in sequence]
    if scope == "photo":
        visible = [photo.concepts for photo in photos]
    else:
        pooled = [tuple({word for photo in sequence for word in photo.concepts}) for sequence in sequences]
        visible = [words for words, sequence in zip(pooled, sequences, strict=True) for _ in sequence]
    visible = [words or (NO_CONCEPT,) for words in visible]
    concepts, columns = np.unique(np.concatenate(visible), return_inverse=True)
    mask = np.zeros((len(photos), len(concepts)), dtype=bool)
    mask[np.repeat(np.arange(len(photos)), [len(words) for words in visible]), columns] = True
    objects = [torch.from_numpy(photo.nodes[1:] if len(photo.nodes) > 1 else photo.nodes) for photo in photos]
    counts = torch.tensor([len(each) for each in objects])
    return Batch(
        lengths=[len(sequence) for sequence in sequences],
        vectors=torch.from_numpy(np.stack([photo.vector for photo in photos])).to(like),
        concepts=torch.from_numpy(concepts).to(like.device),
        concept_mask=torch.from_numpy(mask).to(like.device),
        global_nodes=torch.from_numpy(np.stack([photo.nodes[0] for photo in photos])).to(like),
        objects=pad_sequence(objects, batch_first=True).to(like),
        object_mask=(torch.arange(int(counts.max())) < counts[:, None]).to(like.device),
    )
