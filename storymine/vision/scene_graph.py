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
    def from_row(cls, row: dict[str, Any], whole_photo: bool = False) -> "SceneGraph":
        """From a row of `scene_graphs`. `whole_photo` is that of `node_features`."""
        relations = [Relation(**each) for each in row["relations"]]
        return cls([each["label"] for each in row["objects"]], node_features(row, whole_photo), relations)


def node_features(row: dict[str, Any], whole_photo: bool = False) -> np.ndarray:
    """Return the node features of a row of `objects`: the global node, then each object.

    The global node is the objects' mean or, with `whole_photo` or no objects, the whole photo's feature.
    """
    if whole_photo or not row["objects"]:
        return unpack([row["photo_feature"], *(each["feature"] for each in row["objects"])])
    objects = unpack([each["feature"] for each in row["objects"]])
    mean = objects.mean(0, dtype=np.float32, keepdims=True).astype(_HALF)
    return np.concatenate([mean, objects])


def pack(vector: np.ndarray) -> bytes:
    """Encode a vector as the tables store it: little-endian float16, clipped to that type's range."""
    largest = np.finfo(_HALF).max
    return vector.clip(-largest, largest).astype(_HALF).tobytes()


def unpack(vectors: Sequence[bytes]) -> np.ndarray:
    """Decode packed vectors to float16 [vectors, width]."""
    return np.frombuffer(bytearray().join(vectors), _HALF).reshape(len(vectors), -1)
