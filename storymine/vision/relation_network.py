"""From two objects' labels and boxes to whether they are related, and how."""

import torch
from pydantic import BaseModel, PositiveInt
from torch import Tensor, nn

GEOMETRY_WIDTH = 30
# A side of no length would make the logarithms infinite.
_LEAST_SIDE = 1e-3
_LABEL_WIDTH = 64


class RelationDesign(BaseModel, frozen=True):
    text_width: PositiveInt
    hidden: PositiveInt
    dropout: float
    predicates: tuple[str, ...]


class RelationNetwork(nn.Module):
    def __init__(self, design: RelationDesign) -> None:
        super().__init__()
        self.design = design
        hidden = design.hidden
        self.label = nn.Sequential(nn.Linear(design.text_width, _LABEL_WIDTH), nn.LayerNorm(_LABEL_WIDTH))
        self.meaning = nn.Sequential(nn.Dropout(design.dropout), nn.Linear(3 * _LABEL_WIDTH, hidden))
        self.layout = nn.Sequential(nn.Linear(GEOMETRY_WIDTH, hidden), nn.ReLU(), nn.Linear(hidden, hidden))
        self.head = nn.Sequential(
            nn.ReLU(),
            nn.Linear(hidden, hidden),
            nn.ReLU(),
            nn.Dropout(design.dropout),
            nn.Linear(hidden, 1 + len(design.predicates)),
        )

    def forward(self, subjects: Tensor, objects: Tensor, geometry: Tensor) -> tuple[Tensor, Tensor]:
        """Return float32 logits of being related [pairs], and of each predicate if so [pairs, predicates].

        `subjects` and `objects` are label vectors [pairs, text_width]; `geometry` is `pair_geometry`'s.
        """
        like = next(self.parameters())
        subjects, objects = self.label(subjects.to(like)), self.label(objects.to(like))
        meaning = self.meaning(torch.cat([subjects, objects, subjects * objects], 1))
        logits = self.head(meaning + self.layout(geometry.to(like))).float()
        return logits[:, 0], logits[:, 1:]


def pair_geometry(subjects: Tensor, objects: Tensor, aspects: Tensor) -> Tensor:
    """Return layout features [pairs, GEOMETRY_WIDTH] of about unit scale, from boxes [pairs, 4] and aspects.

    Boxes are left, top, right and bottom, as fractions of the photo. `aspects` [pairs] is width over height.
    """
    # This converts fractions to lengths in a photo of the true aspect ratio and unit area.
    stretch = torch.stack([aspects.sqrt(), aspects.rsqrt()], 1).repeat(1, 2)
    first, second = subjects * stretch, objects * stretch
    first_sides = (first[:, 2:] - first[:, :2]).clamp(min=_LEAST_SIDE)
    second_sides = (second[:, 2:] - second[:, :2]).clamp(min=_LEAST_SIDE)
    offset = (first[:, :2] + first[:, 2:] - second[:, :2] - second[:, 2:]) / 2
    # The overlap on each axis, which is negative where there is a gap.
    overlap = torch.minimum(first[:, 2:], second[:, 2:]) - torch.maximum(first[:, :2], second[:, :2])
    shared = overlap.clamp(min=0).prod(1, keepdim=True)
    first_area, second_area = first_sides.prod(1, keepdim=True), second_sides.prod(1, keepdim=True)
    mean_sides = (first_sides + second_sides) / 2
    features = [
        4 * subjects - 2,
        4 * objects - 2,
        first_sides.log() + 1.5,
        second_sides.log() + 1.5,
        (first_sides / second_sides).log(),
        (offset / first_sides).asinh(),
        (offset / second_sides).asinh(),
        (2 * (first - second) / mean_sides.repeat(1, 2)).asinh(),
        (2 * overlap / mean_sides).asinh(),
        4 * offset,
        2 * shared / first_area,
        2 * shared / second_area,
        4 * shared / (first_area + second_area - shared),
        4 * offset.norm(dim=1, keepdim=True),
    ]
    return torch.cat(features, 1)
