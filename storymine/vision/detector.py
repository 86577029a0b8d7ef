"""A pretrained object detector."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import torch
from PIL import Image
from pydantic import BaseModel

from storymine.conf.settings import Graphs
from storymine.errors import InputError
from storymine.hardware.device import once_per_device, worker_device
from storymine.hardware.onednn import use_onednn
from storymine.store.downloads.hub import checked_commit, revision_of

# DETR's own ratio of its two limits, 1333 to 800. It keeps a panorama from growing without bound.
_LONGER_SIDE = 5 / 3


class Detection(BaseModel, frozen=True):
    """The settings that determine which objects are detected in a photo."""

    model: str
    revision: str | None = None
    size: int
    threshold: float
    max_objects: int

    @classmethod
    def of(cls, graphs: Graphs) -> "Detection":
        return cls(model=graphs.detector, **graphs.model_dump(include={"size", "threshold", "max_objects"}))

    def pinned(self) -> "Detection":
        """Return a copy with the detector's current revision, unless a revision is already set."""
        return self.model_copy(update={"revision": self.revision or revision_of(self.model)})


class Detector:
    def __init__(self, detection: Detection) -> None:
        from transformers import AutoImageProcessor, AutoModelForObjectDetection, logging

        logging.disable_progress_bar()
        logging.set_verbosity_error()  # it reports DETR's unused batch-norm counters at every load
        self.detection, self.device = detection, worker_device()
        revision = checked_commit(detection.model, detection.pinned().revision)
        try:
            network = AutoModelForObjectDetection.from_pretrained(
                detection.model, revision=revision, use_safetensors=True
            )
            self._processor = AutoImageProcessor.from_pretrained(detection.model, revision=revision)
        except (OSError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"{detection.model} cannot be loaded as an object detector: {cause}") from None
        use_onednn(network)
        self._network = network.eval().to(self.device, memory_format=torch.channels_last)
        self._names: dict[int, str] = network.config.id2label

    @property
    def labels(self) -> list[str]:
        # COCO's numbering has gaps, which DETR's configuration fills with "N/A".
        return sorted(set(self._names.values()) - {"N/A"})

    def prepare(self, photo: Image.Image) -> torch.Tensor:
        """Resize and normalise a photo to [3, height, width], keeping its aspect ratio."""
        size = self.detection.size
        scale = min(size / min(photo.size), size * _LONGER_SIDE / max(photo.size))
        width, height = (max(32, round(side * scale)) for side in photo.size)
        small = photo.resize((width, height), Image.Resampling.BILINEAR)
        return self._processor(small, do_resize=False, do_pad=False, return_tensors="pt")["pixel_values"][0]

    @torch.inference_mode()
    def detect(self, photos: Sequence[torch.Tensor]) -> list[list[dict[str, Any]]]:
        """Return each photo's objects as `label`, `score` and `box` (in fractions), by descending score.

        Only photos of one shape share a pass, as padding would make a photo's objects depend on its batch.
        """
        found: dict[int, list[dict[str, Any]]] = {}
        order = sorted(range(len(photos)), key=lambda number: photos[number].shape)
        for _, group in groupby(order, key=lambda number: photos[number].shape):
            numbers = list(group)
            pixels = torch.stack([photos[number] for number in numbers])
            outputs = self._network(pixel_values=pixels.to(self.device, memory_format=torch.channels_last))
            results = self._processor.post_process_object_detection(outputs, self.detection.threshold)
            found.update(zip(numbers, map(self._objects, results), strict=True))
        return [found[number] for number in range(len(photos))]

    def _objects(self, result: dict[str, torch.Tensor]) -> list[dict[str, Any]]:
        columns = result["labels"].tolist(), result["scores"].tolist(), result["boxes"].clamp(0, 1).tolist()
        objects = [
            {"label": self._names[label], "score": score, "box": box}
            for label, score, box in zip(*columns, strict=True)
            if self._names[label] != "N/A"
        ]
        return sorted(objects, key=lambda each: -each["score"])[: self.detection.max_objects]


@once_per_device
def load_detector(detection: Detection) -> Detector:
    """Load the detector once per process and device. Spark's Python workers keep it between tasks."""
    return Detector(detection)
