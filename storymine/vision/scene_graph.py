"""A photo's objects and the relations between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

SPATIAL = "spatial"
"""Names the relations that come from geometry alone, where a classifier's URI would stand."""
_HALF = np.dtype("<f2")


class Relation(NamedTuple):
    subject: int
    object: int
    label: str
    score: float


class Relater(Protocol):
    """What decides which objects are related, and how."""

    def relate(self, labels: Sequence[str], boxes: np.ndarray, aspect: float, limit: int) -> list[Relation]:
        """At most `limit` relations, the surest first, and at most one for each ordered pair.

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
    """The nodes of a row of `objects`. The global node is the objects' mean, or else the whole photo."""
    objects = unpack([each["feature"] for each in row["objects"]] or [row["photo_feature"]])
    mean = objects.mean(0, dtype=np.float32, keepdims=True).astype(_HALF)
    return np.concatenate([mean, objects[: len(row["objects"])]])


def pack(vector: np.ndarray) -> bytes:
    """A vector as the tables store it."""
    largest = np.finfo(_HALF).max
    return vector.clip(-largest, largest).astype(_HALF).tobytes()


def unpack(vectors: Sequence[bytes]) -> np.ndarray:
    """float16 [vectors, width]"""
    return np.frombuffer(bytearray().join(vectors), _HALF).reshape(len(vectors), -1)
