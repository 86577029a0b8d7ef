"""From a photo to a row of `objects`, and from that to a row of `scene_graphs`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image
from pydantic import BaseModel

from storymine.vision.backbone import load_cnn
from storymine.vision.detector import Detection, load_detector
from storymine.vision.extractor import Extractor
from storymine.vision.regions import head_features, mean_features
from storymine.vision.scene_graph import SPATIAL, Relater, pack

Row = dict[str, Any]


class Recipe(BaseModel, frozen=True):
    """The settings that determine a photo's scene graph."""

    detection: Detection | None
    """None where another tool found the objects."""
    regions: Extractor
    head: bool = False
    """Whether regions pass through the head of that network, up to its classifier."""
    relations: str = ""
    """`spatial`, a classifier's URI, or the tool that the graphs were imported from."""
    max_relations: int = 0

    def pinned(self) -> "Recipe":
        detection = self.detection and self.detection.pinned()
        return self.model_copy(update={"detection": detection, "regions": self.regions.pinned()})

    @property
    def has_classifier(self) -> bool:
        return self.detection is not None and self.relations != SPATIAL

    def describe(self) -> str:
        """Where the graphs came from, for reports."""
        regions = f"region features from {'the head of ' * self.head}{self.regions.backbone}"
        if self.detection is None:
            return f"imported from {self.relations}, {regions}"
        relations = f"relations from {self.relations}" if self.has_classifier else "plain spatial relations"
        return f"objects from {self.detection.model} at {self.detection.size} px, {relations}, {regions}"


class Prepared(NamedTuple):
    """A photo, shrunk for each network that will see it."""

    aspect: float
    for_regions: np.ndarray
    for_detector: torch.Tensor | None
    objects: list[Row] | None


def prepare(photo: Image.Image, recipe: Recipe, imported: list[Row] | None = None) -> Prepared:
    for_detector = load_detector(recipe.detection).prepare(photo) if recipe.detection else None
    for_regions = load_cnn(recipe.regions).resize(photo)
    return Prepared(photo.width / photo.height, for_regions, for_detector, imported)


def find_objects(photos: Sequence[Prepared], recipe: Recipe) -> list[Row]:
    """Return each photo's row of `objects`, without the columns that identify the photo."""
    if recipe.detection:
        pixels = [photo.for_detector for photo in photos if photo.for_detector is not None]
        found = load_detector(recipe.detection).detect(pixels)
    else:
        found = [photo.objects or [] for photo in photos]
    cnn, rows = load_cnn(recipe.regions), []
    maps = cnn.feature_maps([photo.for_regions for photo in photos])
    boxes = [[each["box"] for each in objects] for objects in found]
    features = head_features(cnn, maps, boxes) if recipe.head else map(mean_features, maps, boxes)
    for photo, objects, (whole, *regions) in zip(photos, found, features, strict=True):
        row = {
            # Rounded as the table stores it, so that `tell` and the Spark jobs find the same relations.
            "aspect": float(np.float32(photo.aspect)),
            "objects": [{**each, "feature": pack(f)} for each, f in zip(objects, regions, strict=True)],
            "photo_feature": pack(whole),
            "recipe": recipe.model_dump_json(),
        }
        rows.append(row)
    return rows


def relate_objects(row: Row, relater: Relater, limit: int) -> list[Row]:
    """The `relations` column for a row of `objects`."""
    labels = [each["label"] for each in row["objects"]]
    boxes = np.array([each["box"] for each in row["objects"]], np.float32).reshape(-1, 4)
    return [relation._asdict() for relation in relater.relate(labels, boxes, row["aspect"], limit)]
