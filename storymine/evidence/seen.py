"""Evidence from seen words, which are channels with names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa

from storymine.evidence.protocol import Decode, EvidenceSource, Findings, TrainingTables
from storymine.schemas import CONCEPT
from storymine.store.arrays.matrices import Columns, from_matrix
from storymine.vision.seen.scoring import Seeing, load_scorer, seen_concepts
from storymine.vision.seen.vocabulary import stems

_FILE, _MOST_NAMED = "seen_words.json", 5


@dataclass
class SeenWords(EvidenceSource):
    """An image-text model's embedding of the photo, and the entries of a vocabulary that it matches."""

    seeing: Seeing

    @classmethod
    def from_tables(cls, tables: TrainingTables) -> Self:
        return cls(Seeing.of(tables.extractor(tables.datasets[0]), tables.settings.seen.words))

    def shrink(self, decode: Decode) -> np.ndarray:
        model = load_scorer(self.seeing).model
        return model.resize(decode(model.least_side))

    def observe(
        self, shrunk: Sequence[np.ndarray], earlier: Columns, findings: Sequence[Findings]
    ) -> Columns:
        vectors = load_scorer(self.seeing).model.vectors(shrunk)
        concepts = seen_concepts(self.seeing, vectors)
        for photo, pixels, rows in zip(findings, shrunk, concepts, strict=True):
            photo.concepts, photo.heat_maps = rows, partial(self._heat_maps, pixels)
        return {"vector": from_matrix(vectors), "concepts": pa.array(concepts, pa.list_(CONCEPT))}

    def origin_of(self, word: str) -> str | None:
        wanted, entries = set(stems(word)), self.seeing.vocabulary.entries
        found = [
            x.phrase for x in entries if any(wanted <= set(stems(form)) for form in (x.phrase, *x.synonyms))
        ]
        if not (wanted and found):
            return None
        phrases = ", ".join(f"“{phrase}”" for phrase in sorted(found, key=len)[:_MOST_NAMED])
        return f"a seen word: {self.seeing.extractor.backbone} looks for {phrases} in each photo"

    def save(self, folder: Path) -> dict[str, Any]:
        (folder / _FILE).write_text(self.seeing.model_dump_json(), encoding="utf-8")
        return {}

    @classmethod
    def load(cls, folder: Path, config: Mapping[str, Any]) -> Self:
        return cls(Seeing.model_validate_json((folder / _FILE).read_bytes()))

    def _heat_maps(self, pixels: np.ndarray, channels: Sequence[int]) -> dict[int, np.ndarray]:
        scorer = load_scorer(self.seeing)
        return dict(
            zip(channels, scorer.model.places(pixels, scorer.embeddings[list(channels)]), strict=True)
        )
