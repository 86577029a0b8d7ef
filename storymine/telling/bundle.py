"""A trained model as it is stored: JSON, safetensors and Parquet, and no code."""

import json
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel
from safetensors.torch import load_file, save_file

from storymine.models.story_network import Design, StoryNetwork
from storymine.models.weights import stored_weights
from storymine.store.files import check_format
from storymine.text.vocabulary import Vocabulary
from storymine.vision.backbone import Extractor

FORMAT_VERSION = 1
MANIFEST = "storyteller.json"


class Manifest(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    model: str
    design: Design
    extractor: Extractor | None
    """None if the model learned from imported vectors whose backbone was not declared."""
    top_k: int
    beam: int
    max_tokens: int
    synthetic: bool
    """Whether it learned only from the built-in sample."""


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    network: StoryNetwork
    rules: pa.Table | None

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        vocabulary = self.network.vocabulary
        words = {"written": vocabulary.written, "concept_only": vocabulary.concept_only}
        (folder / MANIFEST).write_text(self.manifest.model_dump_json(indent=1), encoding="utf-8")
        (folder / "vocabulary.json").write_text(json.dumps(words))
        save_file(stored_weights(self.network), folder / "weights.safetensors")
        if self.rules is not None:
            pq.write_table(self.rules, folder / "rules.parquet", compression="zstd")

    @classmethod
    def load(cls, folder: Path) -> "Bundle":
        stored = json.loads((folder / MANIFEST).read_bytes())
        check_format(folder / MANIFEST, stored["format_version"], FORMAT_VERSION)
        manifest = Manifest.model_validate(stored)
        network = StoryNetwork(
            manifest.design, Vocabulary(**json.loads((folder / "vocabulary.json").read_bytes()))
        )
        network.load_state_dict(load_file(folder / "weights.safetensors"))
        rules = pq.read_table(folder / "rules.parquet") if manifest.design.concept_scope else None
        return cls(manifest, network.eval(), rules)
