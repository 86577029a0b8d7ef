import numpy as np
import pytest

from storymine.evaluation.relations import Curve, Thing, Triple, detected, prior_accuracy, recalled

RIDER, HORSE = Thing("person", (0, 0, 4, 4)), Thing("horse", (0, 4, 8, 8))
RIDING = Triple(RIDER, "ride", HORSE)


@pytest.mark.parametrize(
    ("guess", "hits"),
    [
        (RIDING, 1),
        (RIDING._replace(subject=Thing("person", (0, 0, 4, 2))), 1),  # IoU 8/16
        (RIDING._replace(subject=Thing("person", (0, 2, 4, 6))), 0),  # IoU 8/24
        (RIDING._replace(object=Thing("horse", (0, 4, 3, 8))), 0),  # IoU 12/32
        (RIDING._replace(object=Thing("dog", HORSE.box)), 0),
        (RIDING._replace(predicate="on"), 0),
        (Triple(HORSE, "ride", RIDER), 0),
    ],
)
def test_a_triple_is_recalled_only_with_its_labels_its_predicate_and_both_boxes(guess, hits):
    assert recalled([RIDING], [guess]) == hits


def test_predictions_and_annotations_match_one_to_one():
    assert recalled([RIDING], [RIDING, RIDING]) == 1
    assert recalled([RIDING, RIDING], [RIDING]) == 1
    assert recalled([], [RIDING]) == 0


def test_a_triple_is_detected_when_both_its_objects_are():
    annotated = [RIDING, Triple(RIDER, "on", HORSE), Triple(RIDER, "wear", Thing("hat", (1, 0, 3, 1)))]
    assert detected(annotated, [HORSE, RIDER]) == 2
    assert detected(annotated, [RIDER]) == 0


def test_the_prior_guesses_the_labels_commonest_predicate_or_else_the_commonest_of_all():
    train = [("person", "ride", "horse")] * 2 + [("person", "on", "horse")] + [("cup", "on", "desk")] * 2
    scored = [("person", "ride", "horse"), ("person", "on", "horse"), ("cat", "on", "bed"), ("a", "by", "b")]
    assert prior_accuracy(train, scored) == 2 / 4


def test_average_precision_takes_tied_scores_together():
    curve = Curve.of(np.array([0.5, 0.9, 0.5, 0.1]), np.array([True, True, False, False]))
    assert curve.average_precision() == pytest.approx((1 + 2 / 3) / 2)


def test_the_threshold_falls_as_recall_weighs_more():
    curve = Curve.of(np.array([0.9, 0.7, 0.5, 0.4, 0.3, 0.1]), np.array([1, 0, 0, 0, 1, 0], bool))
    assert curve.best_threshold(1) == pytest.approx(0.8)  # F1: 2/3 against 4/7
    assert curve.best_threshold(2) == pytest.approx(0.2)  # F2: 5/9 against 10/13
