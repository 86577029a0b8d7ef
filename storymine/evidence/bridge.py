"""Evidence in the space of text embeddings, which stored word-level models that learned from text read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn, Self

import pyarrow as pa

from storymine.errors import InputError
from storymine.evidence.protocol import Decode, EvidenceSource, Findings
from storymine.schemas import CONCEPT
from storymine.store.arrays.matrices import Columns, from_matrix, to_matrix
from storymine.vision.bridge import Bridge
from storymine.vision.detector import load_detector
from storymine.vision.names import name_words


@dataclass
class TextBridge(EvidenceSource):
    """Maps the CNN vector to a text embedding, and adds the names of classes and objects to the concepts."""

    bridge: Bridge

    def shrink(self, decode: Decode) -> Any:
        detection = self.bridge.recipe.detection
        return load_detector(detection).prepare(decode(None)) if detection else None

    def observe(self, shrunk: Sequence[Any], earlier: Columns, findings: Sequence[Findings]) -> Columns:
        vectors, detection = to_matrix(earlier["vector"]), self.bridge.recipe.detection
        columns = {"vector": from_matrix(self.bridge.vectors(vectors))}
        if "concepts" not in earlier:
            return columns
        objects = load_detector(detection).detect(shrunk) if detection else [[] for _ in findings]
        concepts = self.bridge.concepts(vectors, [photo.concepts for photo in findings], objects)
        for photo, rows, found in zip(findings, concepts, objects, strict=True):
            photo.concepts, photo.objects = rows, found
        return columns | {"concepts": pa.array(concepts, pa.list_(CONCEPT))}

    def origin_of(self, word: str) -> str | None:
        recipe = self.bridge.recipe
        for kind, names in {
            "the backbone's class": recipe.classes,
            "the detector's label": recipe.labels,
        }.items():
            if name := next((name for name in names if word.strip().lower() in name_words(name)), None):
                return f"a word of {kind} “{name}”, and a concept of each photo in which that is found"
        return None

    @classmethod
    def load(cls, folder: Path, config: Mapping[str, Any]) -> Self:
        return cls(Bridge.load(folder))


class TextOnly(EvidenceSource):
    """Text embeddings alone. Without photos no bridge could be fitted, so the model can only be scored."""

    def observe(self, shrunk: Sequence[None], earlier: Columns, findings: Sequence[Findings]) -> NoReturn:
        raise InputError(
            "This model cannot take photos: it learned from text, with no photos to bridge that text to. "
            "Train again with --config best."
        )
