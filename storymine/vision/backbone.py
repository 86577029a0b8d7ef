"""A timm network that turns a photo into pooled channel activations."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from PIL import Image

from storymine.errors import InputError
from storymine.hardware.device import once_per_device, worker_device
from storymine.hardware.onednn import use_onednn
from storymine.store.downloads.hub import checked_commit, fetched
from storymine.vision.extractor import LONGEST_SIDE, Extractor
from storymine.vision.image_text import ImageText

_WEIGHTS = "model.safetensors"


class Backbone:
    def __init__(self, extractor: Extractor) -> None:
        self.name, self.size, self.least_side = extractor.backbone, extractor.size, extractor.least_side
        self.device = worker_device()
        network = timm_model(extractor, num_classes=0)
        config = network.pretrained_cfg
        if config.get("fixed_input_size") and self.size != config["input_size"][1]:
            raise InputError(
                f"{extractor.backbone} takes only photos of size {config['input_size'][1]}. Set that size."
            )
        use_onednn(network)
        self.network = network.to(self.device, memory_format=torch.channels_last)
        self._mean = torch.tensor(config["mean"], device=self.device).view(3, 1, 1)
        self._deviation = torch.tensor(config["std"], device=self.device).view(3, 1, 1)

    def resize(self, photo: Image.Image) -> np.ndarray:
        """The pixels that the network sees: uint8 [height, width, 3]."""
        if self.size:
            size = (self.size, self.size)
        else:
            scale = min(1, LONGEST_SIDE / max(photo.size))
            size = (max(32, round(photo.width * scale)), max(32, round(photo.height * scale)))
        return np.asarray(photo.resize(size, Image.Resampling.BICUBIC))

    @torch.inference_mode()
    def vectors(self, pixels: Sequence[np.ndarray]) -> np.ndarray:
        """Return the pooled activations of resized photos: float32 [photos, width]."""
        return torch.cat([self.network(batch) for batch in self._batches(pixels)]).cpu().numpy()

    @torch.inference_mode()
    def feature_maps(self, pixels: Sequence[np.ndarray]) -> list[torch.Tensor]:
        """Each photo's last feature map, [channels, height, width]."""
        return [each for batch in self._batches(pixels) for each in self.network.forward_features(batch)]

    def heat_maps(self, pixels: np.ndarray, channels: Iterable[int]) -> dict[int, np.ndarray]:
        """Return where in the photo each of `channels` is active: [height, width], scaled from 0 to 1.

        The result is empty for a network whose vector is not the pooled channels of a feature map.
        """
        if not (self._has_feature_maps and self.network.num_features == self.network.head_hidden_size):
            return {}
        maps = self.feature_maps([pixels])[0].clamp(min=0).cpu().numpy()
        return {channel: maps[channel] / (maps[channel].max() or 1) for channel in channels}

    @cached_property
    def _has_feature_maps(self) -> bool:
        (shape,) = (each.shape for each in self.feature_maps([self.resize(Image.new("RGB", (64, 64)))]))
        return len(shape) == 3 and shape[0] == self.network.num_features

    def require_feature_maps(self) -> None:
        if not self._has_feature_maps:
            raise InputError(f"{self.name} has no channels-first feature map. Region features need a CNN.")

    def _batches(self, pixels: Sequence[np.ndarray]) -> Iterator[torch.Tensor]:
        # Photos at their own size go one at a time, which bounds the memory.
        for photos in [pixels] if self.size else [[photo] for photo in pixels]:
            batch = torch.from_numpy(np.stack(photos)).to(self.device).permute(0, 3, 1, 2)
            yield (batch / 255 - self._mean) / self._deviation


def timm_model(extractor: Extractor, **options: int) -> Any:
    """Load the backbone from a folder that has safetensors. Without them, timm would load a pickle."""
    folder = Path(extractor.backbone)
    if commit := checked_commit(extractor.backbone, extractor.pinned().revision):
        for name in ("config.json", _WEIGHTS):
            folder = fetched(extractor.repository, name, commit).parent
    if not (folder / _WEIGHTS).is_file():
        raise InputError(
            f"{folder} has no {_WEIGHTS}, and pickled weights are never loaded. "
            "Save the network with timm.models.save_for_hf(..., safe_serialization=True)."
        )
    try:
        return timm.create_model(f"local-dir:{folder}", pretrained=True, **options).eval()
    except (KeyError, OSError, RuntimeError) as error:
        raise InputError(f"{extractor.backbone} cannot be loaded as a timm model: {error!r}") from None


def new_backbone(extractor: Extractor) -> Backbone | ImageText:
    return ImageText(extractor) if extractor.is_from_transformers else Backbone(extractor)


@once_per_device
def load_backbone(extractor: Extractor) -> Backbone | ImageText:
    """Load the backbone once per process and device. Spark's Python workers keep it between tasks."""
    return new_backbone(extractor)


@once_per_device
def load_cnn(extractor: Extractor) -> Backbone:
    """As `load_backbone`, where feature maps are needed."""
    return Backbone(extractor)
