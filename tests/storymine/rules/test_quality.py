import pytest

from storymine.rules.quality import concept_quality, rule_counts
from tests.brute_force_rules import rule_table


def test_measures_are_averaged_over_photos_and_no_concepts_score_zero():
    quality = concept_quality([{"a", "b"}, set()], [{"a", "c", "d", "e"}, {"a"}])
    expected = {"num": 1, "hit": 0.5, "zero": 0.5, "precision": 1 / 4, "recall": 1 / 8, "f1": 1 / 6}
    assert quality == pytest.approx(expected)


def test_no_photos_score_zero():
    assert set(concept_quality([], []).values()) == {0}


def test_shared_antecedents_and_words_count_once():
    pairs = [((1, 2), "a"), ((1, 2), "b"), ((1, 2, 3), "a"), ((2,), "a")]
    rules = rule_table([(*pair, 3, 3, 1.0) for pair in pairs])
    assert rule_counts(rules) == {"rules": 4, "antecedents": 3, "words": 2}
    assert rule_counts(rule_table([])) == {"rules": 0, "antecedents": 0, "words": 0}
