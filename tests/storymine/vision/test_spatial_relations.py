import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from storymine.vision.spatial_relations import SpatialRelations

LARGE = [0.3, 0.3, 0.7, 0.7]
# A coarse grid, so that ties and boxes without area are common.
SPANS = st.lists(st.sampled_from([0, 0.25, 0.5, 0.75, 1]), min_size=2, max_size=2).map(sorted)
BOXES = st.tuples(SPANS, SPANS).map(lambda spans: (spans[0][0], spans[1][0], spans[0][1], spans[1][1]))


def relate(boxes, aspect=1.0, limit=100):
    return SpatialRelations().relate(["thing"] * len(boxes), np.array(boxes), aspect, limit)


@pytest.mark.parametrize(
    ("small", "label"),
    [
        ([0.4, 0.4, 0.5, 0.5], "inside"),
        ([0.6, 0.4, 0.8, 0.6], "overlaps"),
        ([0.6, 0.15, 0.7, 0.28], "above"),
        ([0.4, 0.72, 0.5, 0.8], "below"),
        ([0.1, 0.4, 0.25, 0.5], "left of"),
        ([0.7, 0.4, 0.8, 0.5], "right of"),
    ],
)
def test_the_smaller_object_is_placed_by_the_larger(small, label):
    assert [relation[:3] for relation in relate([LARGE, small])] == [(1, 0, label)]


def test_nearness_follows_the_photos_true_shape():
    side_by_side = [[0.1, 0.2, 0.15, 0.6], [0.3, 0.2, 0.35, 0.6]]
    assert len(relate(side_by_side, aspect=1)) == 1
    assert relate(side_by_side, aspect=3) == []


def test_the_limit_keeps_the_closest_pairs():
    row = [[0, 0, 0.2, 0.2], [0.3, 0, 0.5, 0.2], [0.5, 0, 0.7, 0.2]]
    assert len(relate(row)) == 2
    assert [{relation.subject, relation.object} for relation in relate(row, limit=1)] == [{1, 2}]


@pytest.mark.parametrize("boxes", [[], [LARGE]])
def test_fewer_than_two_objects_have_no_relation(boxes):
    assert relate(boxes) == []


@given(st.lists(st.tuples(st.sampled_from("ab"), BOXES), max_size=6), st.data())
def test_the_order_of_objects_changes_nothing(things, data):
    def described(things):
        labels, boxes = [label for label, _ in things], np.array([box for _, box in things])
        relations = SpatialRelations().relate(labels, boxes, 1.5, 4)
        return [(things[r.subject], things[r.object], r.label, r.score) for r in relations]

    assert described(data.draw(st.permutations(things))) == described(things)
