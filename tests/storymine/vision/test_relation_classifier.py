import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch

from storymine.errors import InputError
from storymine.vision.label_vectors import LabelVectors, TextEncoder
from storymine.vision.relation_classifier import MANIFEST, RelationClassifier
from storymine.vision.relation_network import RelationDesign, RelationNetwork

LABELS = ["person", "dog", "person", "bike", "dog"]
# The last has no area.
BOXES = np.array([[0, 0, 0.4, 0.9], [0.3, 0.5, 0.6, 0.9], [0.5, 0, 1, 1], [0, 0.4, 0.5, 1], [1, 1, 1, 1]])


@pytest.fixture
def classifier():
    """Untrained, and with an encoder that does not exist: its own labels must need none."""
    torch.manual_seed(0)
    network = RelationNetwork(RelationDesign(text_width=8, hidden=16, dropout=0.5, predicates=("by", "on")))
    vectors = LabelVectors(TextEncoder(name="/absent/encoder"), ["bike", "dog", "person"], torch.randn(3, 8))
    return RelationClassifier(network.eval(), vectors, threshold=0.01)


def test_a_saved_or_pickled_classifier_gives_the_same_relations(classifier, tmp_path):
    classifier.save(tmp_path / "saved")
    expected = classifier.relate(LABELS, BOXES, 1.5, 50)
    for copy in (RelationClassifier.load(tmp_path / "saved"), pickle.loads(pickle.dumps(classifier))):
        assert copy.relate(LABELS, BOXES, 1.5, 50) == expected
        assert copy.threshold == classifier.threshold
    assert sorted(path.suffix for path in (tmp_path / "saved").iterdir()) == [".json", ".safetensors"]


def test_each_ordered_pair_gets_one_relation_and_the_limit_keeps_the_surest(classifier):
    relations = classifier.relate(LABELS, BOXES, 1.5, 50)
    assert sorted(r[:2] for r in relations) == [(a, b) for a in range(5) for b in range(5) if a != b]
    assert [r.score for r in relations] == sorted((r.score for r in relations), reverse=True)
    for limit in (0, 3):
        assert classifier.relate(LABELS, BOXES, 1.5, limit) == relations[:limit]


def test_pairs_under_the_threshold_get_no_relation(classifier):
    assert replace(classifier, threshold=0.99).relate(LABELS, BOXES, 1.5, 50) == []


def test_the_order_of_objects_changes_nothing(classifier):
    order = [3, 2, 4, 0, 1]
    shuffled = classifier.relate([LABELS[each] for each in order], BOXES[order], 1.5, 7)
    restored = [r._replace(subject=order[r.subject], object=order[r.object]) for r in shuffled]
    assert restored == classifier.relate(LABELS, BOXES, 1.5, 7)


@pytest.mark.parametrize("count", [0, 1])
def test_fewer_than_two_objects_have_no_relation(classifier, count):
    assert classifier.relate(LABELS[:count], BOXES[:count], 1.5, 50) == []


def test_a_new_label_without_the_encoder_is_an_input_error(classifier):
    with pytest.raises(InputError, match="cannot be loaded as a text encoder"):
        classifier.relate(["person", "zebra"], BOXES[:2], 1.5, 50)


def test_another_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="is not a relation classifier"):
        RelationClassifier.load(tmp_path)


@pytest.mark.parametrize("name", [MANIFEST, "weights.safetensors"])
def test_a_cut_file_is_refused(classifier, tmp_path, name):
    classifier.save(tmp_path)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:40])
    with pytest.raises(InputError, match="is damaged"):
        RelationClassifier.load(tmp_path)


def test_a_later_format_is_refused(classifier, tmp_path):
    (tmp_path / MANIFEST).write_text(json.dumps({"format_version": 2}))
    with pytest.raises(InputError, match="Upgrade storymine"):
        RelationClassifier.load(tmp_path)
