"""Simulated vectors and concepts for sentences that have no photo, with the errors of real inference."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from storymine.conf.settings import Bridge as BridgeSettings
from storymine.store.lineage import fingerprint
from storymine.vision.bridge import unit
from storymine.vision.names import merged, named_concepts

_NEIGHBOURS, _BATCH_SIZE = 20, 512
_LEAST_SCORE = 0.2


class RealPhotos:
    """Photos that have text, with their text embeddings, bridged vectors and inferred concepts.

    A stand-in for a missing photo borrows from a real photo with similar text. Its wrong concepts are then
    those of real inference: words that co-occur and suit a similar scene. Random words would be too easy to
    tell from the true ones.
    """

    def __init__(
        self, texts: np.ndarray, vectors: np.ndarray, concepts: pa.Array, names: Collection[str]
    ) -> None:
        """`names` are the words that class names and object labels can add to those in `concepts`."""
        self._texts, self._vectors, self._concepts = texts, vectors, concepts
        self._visible = {*names, *concepts.flatten().field("word").to_pylist()}

    def stand_ins(
        self, ids: Sequence[str], texts: np.ndarray, words: Sequence[Sequence[str]], settings: BridgeSettings
    ) -> tuple[np.ndarray, list[list[dict[str, Any]]]]:
        """Simulate vectors and concepts from the embeddings and words of sentences.

        The `ids` seed the draws.
        """
        parts = np.split(texts, range(_BATCH_SIZE, len(texts), _BATCH_SIZE))
        nearest = np.concatenate([self._nearest(part) for part in parts])
        neighbours, concepts = [], []
        for name, near, lemmas in zip(ids, nearest, words, strict=True):
            random = np.random.default_rng(int(fingerprint(name), 16))
            neighbours.append(neighbour := int(random.choice(near)))
            seen = [word for word in lemmas if word in self._visible and random.random() < settings.recall]
            drawn = [named_concepts([word], random.uniform(_LEAST_SCORE, 1), "")[0] for word in seen]
            concepts.append(merged([*(self._concepts[neighbour].as_py() if settings.noise else []), *drawn]))
        return unit((1 - settings.noise) * texts + settings.noise * self._vectors[neighbours]), concepts

    def _nearest(self, texts: np.ndarray) -> np.ndarray:
        count = min(_NEIGHBOURS, len(self._texts))
        return np.sort(np.argpartition(texts @ -self._texts.T, count - 1)[:, :count])
