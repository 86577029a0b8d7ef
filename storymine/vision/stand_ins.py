"""What a storyteller would have seen of a photo that is missing, errors included."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from storymine.conf.settings import Bridge as BridgeSettings
from storymine.store.lineage import fingerprint
from storymine.vision.bridge import unit
from storymine.vision.names import merged, named_concepts

_NEIGHBOURS, _AT_ONCE = 20, 512
_LEAST_SCORE = 0.2


class RealPhotos:
    """Photos with text, and what was inferred from them.

    A stand-in borrows from a real photo with similar text. So its errors are those of real inference:
    words that go together and suit a like scene, where random ones would be easy to tell from the truth.
    """

    def __init__(
        self, texts: np.ndarray, vectors: np.ndarray, concepts: pa.Array, names: Collection[str]
    ) -> None:
        """`names` are further words that a photo could give."""
        self._texts, self._vectors, self._concepts = texts, vectors, concepts
        self._visible = {*names, *concepts.flatten().field("word").to_pylist()}

    def stand_ins(
        self, ids: Sequence[str], texts: np.ndarray, words: Sequence[Sequence[str]], settings: BridgeSettings
    ) -> tuple[np.ndarray, list[list[dict[str, Any]]]]:
        """Vectors and concepts, from the embeddings and words of descriptions. The ids seed the draws."""
        parts = np.split(texts, range(_AT_ONCE, len(texts), _AT_ONCE))
        nearest = np.concatenate([self._nearest(part) for part in parts])
        lenders, concepts = [], []
        for name, near, said in zip(ids, nearest, words, strict=True):
            random = np.random.default_rng(int(fingerprint(name), 16))
            lenders.append(lender := int(random.choice(near)))
            seen = [word for word in said if word in self._visible and random.random() < settings.recall]
            drawn = [named_concepts([word], random.uniform(_LEAST_SCORE, 1), "")[0] for word in seen]
            concepts.append(merged([*(self._concepts[lender].as_py() if settings.noise else []), *drawn]))
        return unit((1 - settings.noise) * texts + settings.noise * self._vectors[lenders]), concepts

    def _nearest(self, texts: np.ndarray) -> np.ndarray:
        count = min(_NEIGHBOURS, len(self._texts))
        return np.sort(np.argpartition(texts @ -self._texts.T, count - 1)[:, :count])
