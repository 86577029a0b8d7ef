"""Relations read off the boxes alone, for when no classifier has been trained."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from storymine.vision.scene_graph import Relation

# Shares of the subject's area that the object covers.
_INSIDE, _OVERLAPS = 0.9, 0.25
# The widest gap between near boxes, as a share of their mean diagonal.
_NEAR = 0.5


class SpatialRelations:
    """Gives each pair of nearby boxes one relation, with the smaller object as its subject.

    The predicates are `inside`, `overlaps`, `above`, `below`, `left of` and `right of`.
    """

    def relate(self, labels: Sequence[str], boxes: np.ndarray, aspect: float, limit: int) -> list[Relation]:
        """Relate the boxes.

        A score is 1 if the centres coincide, and 0.5 if they are one mean diagonal apart.
        """
        scaled = (np.asarray(boxes, np.float64).reshape(-1, 4) * [aspect, 1, aspect, 1]).tolist()
        # Ties are broken by box and label, so that the order of the list does not matter.
        order = sorted(range(len(labels)), key=lambda each: (_area(scaled[each]), scaled[each], labels[each]))
        relations = [
            Relation(smaller, larger, *placed)
            for smaller, larger in combinations(order, 2)
            if (placed := _place(scaled[smaller], scaled[larger]))
        ]
        return sorted(relations, key=lambda relation: -relation.score)[:limit]


def _place(subject: list[float], other: list[float]) -> tuple[str, float] | None:
    """Return the predicate and score for two boxes, or None if they are too far apart."""
    # The overlap on each axis, which is negative where there is a gap.
    across = min(subject[2], other[2]) - max(subject[0], other[0])
    down = min(subject[3], other[3]) - max(subject[1], other[1])
    diagonal = (math.dist(subject[:2], subject[2:]) + math.dist(other[:2], other[2:])) / 2
    if math.hypot(min(across, 0), min(down, 0)) >= _NEAR * diagonal:
        return None
    right = (subject[0] + subject[2] - other[0] - other[2]) / 2
    lower = (subject[1] + subject[3] - other[1] - other[3]) / 2
    shared = max(across, 0) * max(down, 0)
    if min(across, down) >= 0 and shared >= _OVERLAPS * _area(subject):
        label = "inside" if shared >= _INSIDE * _area(subject) else "overlaps"
    # The axis with the least overlap decides: a cup at the end of a long table is still above it.
    elif down < across:
        label = "below" if lower > 0 else "above"
    else:
        label = "right of" if right > 0 else "left of"
    return label, diagonal / (diagonal + math.hypot(right, lower))


def _area(box: list[float]) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])
