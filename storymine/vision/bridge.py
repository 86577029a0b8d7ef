"""The text bridge: a map from CNN vectors to text embeddings, the space that text-only stories train in."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import BaseModel
from safetensors.numpy import load, save
from timm.data import ImageNetInfo, infer_imagenet_subset

from storymine.store.arrays.sums import Sums, centred_products
from storymine.vision.backbone import timm_model
from storymine.vision.detector import Detection, Detector
from storymine.vision.extractor import Extractor
from storymine.vision.label_vectors import TextEncoder
from storymine.vision.names import Row, merged, name_words, named_concepts, object_concepts

# The ridge penalty, in photos of average variance. It was chosen on Flickr8k's validation photos.
_RIDGE_PHOTOS = 3000
_LEAST_CLASS_SCORE = 0.1


class BridgeRecipe(BaseModel, frozen=True):
    extractor: Extractor | None
    encoder: TextEncoder
    class_names: float
    detection: Detection | None
    classes: tuple[str, ...] = ()
    """The backbone's class names. Empty if it has no classifier with known names, or `class_names` is 0."""
    labels: tuple[str, ...] = ()
    """The detector's object labels."""


@dataclass(frozen=True)
class Bridge:
    """unit(W x + b + class_names × Σ p(class) (E(its name) − the mean of those)).

    W is a ridge regression to the embeddings of photos' text, and knows only the scenes of those photos.
    The embeddings of the class names generalise to other scenes (Norouzi et al., 2014).
    """

    recipe: BridgeRecipe
    weights: dict[str, np.ndarray]

    @classmethod
    def fit(cls, sums: Sums, recipe: BridgeRecipe) -> "Bridge":
        """Fit the bridge from the summed `products` of CNN vectors and text embeddings."""
        gram, cross = centred_products(sums)
        ridge = _RIDGE_PHOTOS * gram.diagonal().mean() / sums["photos"] or 1
        mapping = np.linalg.solve(gram + ridge * np.eye(len(gram)), cross.T)
        weights = {"map": mapping, "shift": (sums["y"] - sums["x"] @ mapping) / sums["photos"]}
        classes: tuple[str, ...] = ()
        if recipe.extractor and recipe.class_names:
            classes, head = _classifier(recipe.extractor, len(gram))
            if classes:
                names = recipe.encoder.embed(classes).numpy()
                weights |= head | {"names": names - names.mean(0)}
        labels = tuple(Detector(recipe.detection).labels) if recipe.detection else ()
        recipe = recipe.model_copy(update={"classes": classes, "labels": labels})
        return cls(recipe, {name: np.ascontiguousarray(each, np.float32) for name, each in weights.items()})

    @property
    def words(self) -> set[str]:
        """Every word that a class or an object can add to the concepts."""
        people = ["people"] * ("person" in self.recipe.labels)
        names = [*self.recipe.classes, *self.recipe.labels, *people]
        return {word for name in names for word in name_words(name)}

    def vectors(self, vectors: np.ndarray) -> np.ndarray:
        """Map CNN vectors [photos, channels] to unit text embeddings [photos, width]."""
        mapped = vectors @ self.weights["map"] + self.weights["shift"]
        if self.recipe.classes:
            mapped += self.recipe.class_names * self._class_probabilities(vectors) @ self.weights["names"]
        return unit(mapped)

    def concepts(
        self, vectors: np.ndarray, inferred: Sequence[Sequence[Row]], objects: Sequence[Sequence[Row]]
    ) -> list[list[Row]]:
        """Merge each photo's `inferred` concepts with the words of its objects and likely classes."""
        found = [[*rows, *object_concepts(each)] for rows, each in zip(inferred, objects, strict=True)]
        if self.recipe.classes:
            probabilities = self._class_probabilities(vectors)
            for photo, number in zip(*np.nonzero(probabilities >= _LEAST_CLASS_SCORE), strict=True):
                name, score = self.recipe.classes[number], float(probabilities[photo, number])
                found[photo] += named_concepts(name_words(name), score, f"the class “{name}”")
        return list(map(merged, found))

    def row(self) -> dict[str, Any]:
        """The row of `schemas.BRIDGE`."""
        return {"recipe": self.recipe.model_dump_json(), "weights": save(self.weights)}

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "Bridge":
        return cls(BridgeRecipe.model_validate_json(row["recipe"]), load(bytes(row["weights"])))

    def save(self, folder: Path) -> None:
        (folder / "bridge.json").write_text(self.recipe.model_dump_json(), encoding="utf-8")
        (folder / "bridge.safetensors").write_bytes(save(self.weights))

    @classmethod
    def load(cls, folder: Path) -> "Bridge":
        recipe, weights = ((folder / f"bridge.{kind}").read_bytes() for kind in ("json", "safetensors"))
        return cls.from_row({"recipe": recipe, "weights": weights})

    def _class_probabilities(self, vectors: np.ndarray) -> np.ndarray:
        logits = vectors @ self.weights["classifier"] + self.weights["priors"]
        return torch.from_numpy(logits).softmax(-1).numpy()


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _classifier(extractor: Extractor, channels: int) -> tuple[tuple[str, ...], dict[str, np.ndarray]]:
    """Return the backbone's ImageNet class names and last layer. Both are empty if it has none."""
    if extractor.is_from_transformers:
        return (), {}
    network = timm_model(extractor)
    head, subset = network.get_classifier(), infer_imagenet_subset(network)
    if not (subset and isinstance(head, torch.nn.Linear) and head.in_features == channels):
        return (), {}
    described = ImageNetInfo(subset).index_to_description
    names = tuple(described(number).partition(",")[0] for number in range(head.out_features))
    priors = np.zeros(len(names)) if head.bias is None else head.bias.detach().numpy()
    return names, {"classifier": head.weight.detach().numpy().T, "priors": priors}
