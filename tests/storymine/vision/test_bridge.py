import numpy as np
import pytest

from storymine.vision.bridge import Bridge, BridgeRecipe
from storymine.vision.names import object_concepts


def test_a_stored_bridge_names_a_likely_class_and_pulls_the_vector_to_its_name():
    weights = {"map": np.zeros((2, 2)), "shift": np.array([3.0, 0]), "names": np.array([[0, 0], [0, 2]])}
    weights |= {"classifier": 30 * np.eye(2), "priors": np.zeros(2)}
    bridge = Bridge(BridgeRecipe(class_names=2, detection=None, classes=("dog", "church")), weights)
    church = np.array([[0.0, 1]])
    assert bridge.vectors(church) == pytest.approx(np.array([[0.6, 0.8]]))
    (concepts,) = bridge.concepts(church, [[]], [[{"label": "cake", "score": 0.75}]])
    assert [(each["word"], each["score"], each["named_by"]) for each in concepts] == [
        ("church", pytest.approx(1), "the class “church”"),
        ("cake", 0.75, "the object “cake”"),
    ]


def label_words(labels):
    concepts = object_concepts([{"label": label, "score": 1.0} for label in labels])
    return [each["word"] for each in concepts]


def test_several_persons_are_people():
    assert label_words(["person", "dining table"]) == ["person", "dining", "table"]
    assert label_words(["person", "hot dog", "person"]) == ["person", "people", "hotdog"]
