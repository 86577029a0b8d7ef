"""The features of a photo and of boxes in it, by RoIAlign over a CNN's last feature map."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torchvision.ops import roi_align

from storymine.vision.backbone import Backbone

Boxes = Sequence[Sequence[float]]
"""Left, top, right and bottom, as fractions of the photo."""
_GRID = 7  # the side of the map that VGG's fully connected layers take
_WHOLE_PHOTO = (0, 0, 1, 1)


def mean_features(feature_map: Tensor, boxes: Boxes) -> np.ndarray:
    """[1 + boxes, channels]: the mean of a map [channels, height, width], and then its mean in each box."""
    means = _aligned(feature_map, boxes, 1, _GRID).flatten(1)
    return torch.cat([feature_map.mean((1, 2))[None], means]).cpu().numpy()


@torch.inference_mode()
def head_features(cnn: Backbone, maps: Sequence[Tensor], boxes: Sequence[Boxes]) -> list[np.ndarray]:
    """[1 + boxes, width] for each photo: the input of the classifier for the whole map, and for each box.

    All photos share one pass, because VGG's head has 400 MB of weights to read.
    """
    grids = [_aligned(each, [_WHOLE_PHOTO, *own], _GRID, 1) for each, own in zip(maps, boxes, strict=True)]
    features = cnn.network.forward_head(torch.cat(grids), pre_logits=True).cpu()
    return [each.numpy() for each in features.split(list(map(len, grids)))]


def _aligned(feature_map: Tensor, boxes: Boxes, cells: int, samples: int) -> Tensor:
    """[boxes, channels, cells, cells]. `samples` is fixed, since the adaptive number is zero for a line."""
    _, height, width = feature_map.shape
    corners = feature_map.new_tensor(boxes).reshape(-1, 4) * feature_map.new_tensor([width, height] * 2)
    return roi_align(feature_map[None], [corners], cells, sampling_ratio=samples, aligned=True)
