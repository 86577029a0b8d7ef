"""A trained model as it is stored: JSON, safetensors and Parquet, and no code."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel
from safetensors.torch import load_file

from conf.settings import Steering
from storymine.errors import InputError
from storymine.models.story_network import Design, StoryNetwork
from storymine.models.weights import stored_weights, write_weights
from storymine.rules.weighted import WeightedRules
from storymine.store.files import read_versioned, undamaged
from storymine.text.vocabulary import Vocabulary
from storymine.vision.backbone import Extractor
from storymine.vision.bridge import Bridge
from storymine.vision.objects import Recipe

if TYPE_CHECKING:
    from storymine.telling.graph_parts import GraphParts

FORMAT_VERSION = 2
MANIFEST = "storyteller.json"


class Manifest(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    model: str
    design: Design
    extractor: Extractor | None
    """None without CNN features, or if they were imported and their backbone was not declared."""
    graphs: Recipe | None = None
    top_k: int
    beam: int
    max_tokens: int
    synthetic: bool
    """Whether it learned only from the built-in sample."""
    steering: Steering = Steering()
    weighted_concepts: int | None = None
    """The most concepts of a photo, if they come from weighted rules."""
    bridged: bool = False
    """Whether it reads text embeddings. It has a bridge to them if it has an extractor."""


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    network: StoryNetwork
    rules: pa.Table | None
    graph_parts: "GraphParts | None" = None
    weighted: WeightedRules | None = None
    bridge: Bridge | None = None

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        (folder / MANIFEST).write_text(self.manifest.model_dump_json(indent=1), encoding="utf-8")
        (folder / "vocabulary.json").write_text(json.dumps(self.network.vocabulary.stored))
        write_weights(stored_weights(self.network), folder / "weights.safetensors")
        if self.rules is not None:
            pq.write_table(self.rules, folder / "rules.parquet", compression="zstd")
        if self.weighted:
            pq.write_table(self.weighted.table, folder / "weighted_rules.parquet", compression="zstd")
        if self.bridge:
            self.bridge.save(folder)
        if self.graph_parts:
            self.graph_parts.save(folder)

    @classmethod
    def within(cls, folder: Path, name: str) -> "Bundle":
        """From its own folder, or from the MLflow model that holds it."""
        for place in (folder, folder / "artifacts" / "storyteller"):
            if (place / MANIFEST).is_file():
                with undamaged(f"The model {name}"):
                    return cls.load(place)
        raise InputError(f"{name} is not a storymine storyteller: it has no {MANIFEST}.")

    @classmethod
    def load(cls, folder: Path) -> "Bundle":
        manifest = Manifest.model_validate(read_versioned(folder / MANIFEST, FORMAT_VERSION))
        words = json.loads((folder / "vocabulary.json").read_bytes())
        network = manifest.design.build(Vocabulary.from_stored(words, manifest.format_version))
        network.load_state_dict(load_file(folder / "weights.safetensors"))
        rules = weighted = parts = None
        if manifest.weighted_concepts:
            weighted = WeightedRules(pq.read_table(folder / "weighted_rules.parquet"))
        elif manifest.design.concept_scope:
            rules = pq.read_table(folder / "rules.parquet")
        if manifest.graphs and manifest.design.graph:
            from storymine.telling.graph_parts import GraphParts  # PyTorch Geometric takes seconds to import

            parts = GraphParts.load(folder, manifest.graphs, manifest.design.graph.embedded)
        bridge = Bridge.load(folder) if manifest.bridged and manifest.extractor else None
        return cls(manifest, network.eval(), rules, parts, weighted, bridge)
