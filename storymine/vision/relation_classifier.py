"""A relation classifier trained on annotations. It is stored as JSON and safetensors, without code."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from pydantic import BaseModel
from safetensors.torch import load_file

from storymine.errors import InputError
from storymine.store.files import read_versioned, undamaged
from storymine.store.weights import stored_weights, write_weights
from storymine.vision.label_vectors import LabelVectors, TextEncoder
from storymine.vision.relation_network import RelationDesign, RelationNetwork, pair_geometry
from storymine.vision.scene_graph import Relation

FORMAT_VERSION = 1
MANIFEST = "relation_classifier.json"
_WEIGHTS = "weights.safetensors"
_LABEL_VECTORS = "label_vectors"


class _Manifest(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    design: RelationDesign
    encoder: TextEncoder
    labels: list[str]
    threshold: float


@dataclass(frozen=True)
class RelationClassifier:
    network: RelationNetwork
    """On the CPU, in evaluation mode."""
    vectors: LabelVectors
    threshold: float
    """The minimum probability of being related at which a pair gets a relation."""

    @property
    def predicates(self) -> tuple[str, ...]:
        return self.network.design.predicates

    @torch.no_grad()
    def relate(self, labels: Sequence[str], boxes: np.ndarray, aspect: float, limit: int) -> list[Relation]:
        """Return each related pair's likeliest predicate, scored as P(related) × P(predicate)."""
        if len(labels) < 2 or limit == 0:
            return []
        corners = torch.tensor(np.asarray(boxes, np.float32))
        # Neither ties nor rounding may depend on the objects' places in the list.
        order = sorted(range(len(labels)), key=lambda each: (labels[each], corners[each].tolist()))
        pairs = torch.cartesian_prod(torch.tensor(order), torch.tensor(order))
        subjects, objects = pairs[pairs[:, 0] != pairs[:, 1]].T
        vectors, aspects = self.vectors.of(labels), torch.full((len(subjects),), float(aspect))
        geometry = pair_geometry(corners[subjects], corners[objects], aspects)
        related, predicates = self.network(vectors[subjects], vectors[objects], geometry)
        relatedness = related.sigmoid()
        probabilities, likeliest = predicates.softmax(1).max(1)
        scores = relatedness * probabilities
        ranked = scores.argsort(descending=True, stable=True)
        kept = ranked[relatedness[ranked] >= self.threshold][:limit]
        names = [self.predicates[number] for number in likeliest[kept]]
        ends = subjects[kept].tolist(), objects[kept].tolist()
        return list(map(Relation, *ends, names, scores[kept].tolist()))

    def save(self, folder: Path) -> None:
        design, encoder, labels = self.network.design, self.vectors.encoder, self.vectors.labels
        manifest = _Manifest(design=design, encoder=encoder, labels=labels, threshold=self.threshold)
        folder.mkdir(parents=True, exist_ok=True)
        write_weights(stored_weights(self.network) | {_LABEL_VECTORS: self.vectors.known}, folder / _WEIGHTS)
        (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "RelationClassifier":
        if not (folder / MANIFEST).is_file():
            raise InputError(
                f"{folder} is not a relation classifier: it has no {MANIFEST}. "
                "`storymine train-relations` makes one."
            )
        with undamaged(f"The relation classifier in {folder}"):
            manifest = _Manifest.model_validate(read_versioned(folder / MANIFEST, FORMAT_VERSION))
            weights = load_file(folder / _WEIGHTS)
            known = weights.pop(_LABEL_VECTORS).view(len(manifest.labels), manifest.design.text_width)
            network = RelationNetwork(manifest.design)
            network.load_state_dict(weights)
        return cls(network.eval(), LabelVectors(manifest.encoder, manifest.labels, known), manifest.threshold)
