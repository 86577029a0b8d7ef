"""From a photo to a row of `objects`, and from that to a row of `scene_graphs`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image
from pydantic import BaseModel
from torchvision.ops import roi_align

from storymine.vision.backbone import load_cnn
from storymine.vision.detector import Detection, load_detector
from storymine.vision.extractor import Extractor
from storymine.vision.scene_graph import SPATIAL, Relater, pack

Row = dict[str, Any]


class Recipe(BaseModel, frozen=True):
    """The settings that determine a photo's scene graph."""

    detection: Detection | None
    """None where another tool found the objects."""
    regions: Extractor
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
        regions = f"region features from {self.regions.backbone}"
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
    maps = load_cnn(recipe.regions).feature_maps([photo.for_regions for photo in photos])
    rows = []
    for photo, objects, feature_map in zip(photos, found, maps, strict=True):
        features = region_features(feature_map, [each["box"] for each in objects])
        row = {
            # Rounded as the table stores it, so that `tell` and the Spark jobs find the same relations.
            "aspect": float(np.float32(photo.aspect)),
            "objects": [{**each, "feature": pack(f)} for each, f in zip(objects, features, strict=True)],
            "photo_feature": pack(feature_map.mean((1, 2)).cpu().numpy()),
            "recipe": recipe.model_dump_json(),
        }
        rows.append(row)
    return rows


def region_features(feature_map: torch.Tensor, boxes: Sequence[Sequence[float]]) -> np.ndarray:
    """[boxes, channels]: the RoIAlign mean of a whole photo's map [channels, height, width] in each box."""
    _, height, width = feature_map.shape
    corners = feature_map.new_tensor(boxes).reshape(-1, 4) * feature_map.new_tensor([width, height] * 2)
    # The sampling ratio is fixed, since the adaptive one is zero for a box without area.
    return roi_align(feature_map[None], [corners], 1, sampling_ratio=7, aligned=True).flatten(1).cpu().numpy()


def relate_objects(row: Row, relater: Relater, limit: int) -> list[Row]:
    """The `relations` column for a row of `objects`."""
    labels = [each["label"] for each in row["objects"]]
    boxes = np.array([each["box"] for each in row["objects"]], np.float32).reshape(-1, 4)
    return [relation._asdict() for relation in relater.relate(labels, boxes, row["aspect"], limit)]
