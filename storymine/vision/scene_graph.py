"""A photo's objects and the relations between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

SPATIAL = "spatial"
"""Stands in place of a classifier's URI when relations come from the geometry of the boxes alone."""
_HALF = np.dtype("<f2")


class Relation(NamedTuple):
    subject: int
    object: int
    label: str
    score: float


class Relater(Protocol):
    """What decides which objects are related, and how."""

    def relate(self, labels: Sequence[str], boxes: np.ndarray, aspect: float, limit: int) -> list[Relation]:
        """Return at most `limit` relations, by descending score, and at most one for each ordered pair.

        `boxes` [objects, 4] are left, top, right and bottom, as fractions of a photo that is `aspect`
        times as wide as it is high.
        """


@dataclass(frozen=True)
class SceneGraph:
    labels: list[str]
    """The objects' labels, by falling confidence."""
    nodes: np.ndarray
    """float16 [1 + objects, width]: the global node's feature, then each object's."""
    relations: list[Relation]

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "SceneGraph":
        """From a row of `scene_graphs`."""
        relations = [Relation(**each) for each in row["relations"]]
        return cls([each["label"] for each in row["objects"]], node_features(row), relations)


def node_features(row: dict[str, Any]) -> np.ndarray:
    """Return the node features of a row of `objects`: the global node, then each object.

    The global node is the mean of the objects or, if there are none, the feature of the whole photo.
    """
    objects = unpack([each["feature"] for each in row["objects"]] or [row["photo_feature"]])
    mean = objects.mean(0, dtype=np.float32, keepdims=True).astype(_HALF)
    return np.concatenate([mean, objects[: len(row["objects"])]])


def pack(vector: np.ndarray) -> bytes:
    """Encode a vector as the tables store it: little-endian float16, clipped to that type's range."""
    largest = np.finfo(_HALF).max
    return vector.clip(-largest, largest).astype(_HALF).tobytes()


def unpack(vectors: Sequence[bytes]) -> np.ndarray:
    """Decode packed vectors to float16 [vectors, width]."""
    return np.frombuffer(bytearray().join(vectors), _HALF).reshape(len(vectors), -1)
