"""Evidence from a CNN: the photo's pooled channel activations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from storymine.errors import InputError
from storymine.evidence.protocol import Decode, EvidenceSource, Findings, TrainingTables
from storymine.store.arrays.matrices import Columns, from_matrix
from storymine.vision.backbone import Backbone, load_backbone
from storymine.vision.extractor import Extractor
from storymine.vision.image_text import ImageText


@dataclass
class CnnVector(EvidenceSource):
    extractor: Extractor | None
    """None if the training vectors were imported and their backbone was not declared."""
    width: int

    @classmethod
    def from_tables(cls, tables: TrainingTables) -> Self:
        dataset = tables.datasets[0]
        return cls(tables.extractor(dataset), len(tables.first("features", dataset, "vector")))

    def shrink(self, decode: Decode) -> np.ndarray:
        return self._backbone.resize(decode(self._backbone.least_side))

    def observe(
        self, shrunk: Sequence[np.ndarray], earlier: Columns, findings: Sequence[Findings]
    ) -> Columns:
        vectors = self._backbone.vectors(shrunk)
        if vectors.shape[1] != self.width:
            raise InputError(
                f"{self._backbone.name} gives {vectors.shape[1]} channels, but the model learned from "
                f"vectors of {self.width}: the backbone declared for them is wrong."
            )
        for photo, pixels in zip(findings, shrunk, strict=True):
            photo.heat_maps = partial(self._backbone.heat_maps, pixels)
        return {"vector": from_matrix(vectors)}

    def save(self, folder: Path) -> dict[str, Any]:
        return {"extractor": self.extractor and self.extractor.model_dump(), "width": self.width}

    @classmethod
    def load(cls, folder: Path, config: Mapping[str, Any]) -> Self:
        return cls(config["extractor"] and Extractor(**config["extractor"]), config["width"])

    @property
    def _backbone(self) -> Backbone | ImageText:
        if self.extractor is None:
            raise InputError(
                "This model cannot take photos: it learned from imported vectors, and the network that made "
                "them was not declared. Ingest them with --backbone and --photo-size, and train again."
            )
        return load_backbone(self.extractor)
