import numpy as np
import pyarrow as pa
import pytest
import torch

from storymine.conf.settings import RelationTraining
from storymine.errors import InputError
from storymine.schemas import RELATIONS
from storymine.trainer.tasks.relations import Annotations, RelationTask

# Every pair has the same layout, so only the labels tell the predicates apart.
PREDICATES = {"bike": "ride", "sofa": "sit on", "table": "lean on", "phone": "use"}
SETTINGS = RelationTraining(hidden=32, dropout=0)


def couple(left, top):
    """The boxes of a person and of the thing under them."""
    return [[left, top, left + 0.15, top + 0.3], [left, top + 0.2, left + 0.2, top + 0.4]]


def photos(split, count):
    """Each has two people, far apart, and each person has one thing."""
    random = np.random.default_rng(count)
    for number in range(count):
        things = random.choice(list(PREDICATES), 2).tolist()
        boxes = couple(*random.uniform(0, [0.15, 0.6])) + couple(*random.uniform([0.65, 0], [0.8, 0.6]))
        labels = ["person", things[0], "person", things[1]]
        yield {
            "dataset": "drawn",
            "photo_id": f"{split}-{number}",
            "split": split,
            "aspect": 1.5,
            "objects": [{"label": a, "score": 1, "box": b} for a, b in zip(labels, boxes, strict=True)],
            "relations": [
                {"subject": 2 * place, "object": 2 * place + 1, "label": PREDICATES[thing], "score": 1}
                for place, thing in enumerate(things)
            ],
        }


def table(*rows):
    return pa.Table.from_pylist(list(rows), RELATIONS.schema)


@pytest.fixture(scope="module")
def task():
    task = RelationTask(table(*photos("train", 100), *photos("val", 40)), SETTINGS)
    adam = torch.optim.Adam(task.network.parameters(), 5e-3)
    for epoch in range(100):
        adam.zero_grad()
        task.loss(task.network, np.arange(len(task.weights)), epoch).backward()
        adam.step()
    task.network.eval()
    return task


def test_what_is_learned_carries_over_to_other_labels_and_far_pairs_stay_unrelated(task):
    labels = ["person", "bicycle", "person", "couch"]
    relations = task.classifier().relate(labels, np.array(couple(0.1, 0.3) + couple(0.7, 0.3)), 1.5, 50)
    assert {relation[:3] for relation in relations} == {(0, 1, "ride"), (2, 3, "sit on")}


def test_annotations_that_follow_a_rule_score_perfectly(task):
    perfect = {"accuracy": 1, "prior_accuracy": 1, "relatedness_ap": 1, "related_share": 2 / 12}
    assert task.scores("val") == pytest.approx(perfect)
    assert task.scores("test") == {}


def test_validation_is_repeatable(task):
    assert task.validate() == task.validate()


def test_a_pair_with_two_annotations_can_match_only_one_and_an_unknown_predicate_none(task):
    [photo] = photos("test", 1)
    photo["relations"].append(photo["relations"][0] | {"label": "juggle"})
    other = RelationTask(table(*photos("train", 100), *photos("val", 40), photo), SETTINGS)
    other.network = task.network
    assert other.scores("test")["accuracy"] == 2 / 3


def test_drawn_pairs_are_the_unannotated_ones_of_the_relations_own_photo():
    annotations = Annotations(table(*photos("train", 3)), "train")
    drawn = annotations.draw_unannotated(np.full(500, 2), torch.Generator().manual_seed(0))
    second_photo = {(a, b) for a in range(4, 8) for b in range(4, 8) if a != b}
    assert set(map(tuple, drawn.tolist())) == second_photo - {(4, 5), (6, 7)}


@pytest.mark.parametrize(("present", "missing"), [("train", "val"), ("val", "train")])
def test_a_split_without_relations_is_an_input_error(present, missing):
    bare = next(photos(missing, 1)) | {"objects": [], "relations": []}
    with pytest.raises(InputError, match=f"No {missing} photo has an annotated relation"):
        RelationTask(table(*photos(present, 2), bare), SETTINGS)
