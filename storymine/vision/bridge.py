"""The text bridge of a stored model: a map from CNN vectors to text embeddings. None is fitted any more."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from pydantic import BaseModel
from safetensors.numpy import load

from storymine.vision.detector import Detection
from storymine.vision.names import Row, merged, name_words, named_concepts, object_concepts

_LEAST_CLASS_SCORE = 0.1


class BridgeRecipe(BaseModel, frozen=True):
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

    def vectors(self, vectors: np.ndarray) -> np.ndarray:
        """Map CNN vectors [photos, channels] to unit text embeddings [photos, width]."""
        mapped = vectors @ self.weights["map"] + self.weights["shift"]
        if self.recipe.classes:
            mapped += self.recipe.class_names * self._class_probabilities(vectors) @ self.weights["names"]
        return mapped / np.linalg.norm(mapped, axis=-1, keepdims=True)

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

    @classmethod
    def load(cls, folder: Path) -> "Bridge":
        recipe, weights = ((folder / f"bridge.{kind}").read_bytes() for kind in ("json", "safetensors"))
        return cls(BridgeRecipe.model_validate_json(recipe), load(weights))

    def _class_probabilities(self, vectors: np.ndarray) -> np.ndarray:
        logits = vectors @ self.weights["classifier"] + self.weights["priors"]
        return torch.from_numpy(logits).softmax(-1).numpy()
