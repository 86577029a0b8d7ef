import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from storymine.rules.calibration import Calibration
from storymine.rules.index import RuleIndex
from tests import brute_force_rules as brute

WEIGHTS = Calibration(-1.5, 0.4, 1.2, -0.9)


def test_the_weights_behind_generated_outcomes_are_found_again():
    random = np.random.default_rng(0)
    totals = random.integers(1, 200, (2000, 3))
    chances = 1 / (1 + np.exp(1.5 - np.log(totals) @ [0.4, 1.2, -0.9]))
    fitted = Calibration.fit(totals, np.full(2000, 100), random.binomial(100, chances))
    assert fitted == pytest.approx(WEIGHTS, abs=0.05)


def test_no_concepts_or_only_right_ones_give_finite_scores():
    totals = np.array([[1, 3, 3], [40, 900, 1000]])
    assert Calibration.fit(totals[:0], np.zeros(0), np.zeros(0)).scores(totals).tolist() == [0.5, 0.5]
    certain = Calibration.fit(totals, np.array([10**6] * 2), np.array([10**6] * 2)).scores(totals)
    assert ((certain > 0.99) & (certain <= 1)).all()


@given(brute.photos(), brute.THRESHOLDS, st.lists(brute.CHANNELS))
def test_a_score_comes_from_all_the_rules_that_a_scan_finds(photos, thresholds, queries):
    rules = brute.mine(photos, thresholds)
    found = RuleIndex(brute.rule_table(rules)).infer(queries, WEIGHTS).to_pylist()
    for query, concepts in zip(queries, found, strict=True):
        odds = {
            w: np.exp(-1.5) * n**0.4 * c**1.2 / a**0.9 for w, (n, c, a) in brute.totals(rules, query).items()
        }
        assert {x["word"]: x["score"] for x in concepts} == pytest.approx(
            {w: x / (1 + x) for w, x in odds.items()}
        )
        assert [x["score"] for x in concepts] == sorted((x["score"] for x in concepts), reverse=True)


@given(brute.photos(), brute.THRESHOLDS)
def test_the_outcomes_are_those_of_mining_without_each_album(photos, thresholds):
    photos = sorted(photos, key=lambda photo: photo.album_id)
    candidates = RuleIndex(brute.rule_table(brute.mine(photos, thresholds, near_misses=True)))
    found = candidates.outcomes(*brute.album_columns(photos), thresholds)
    assert sorted(tuple(row.values()) for row in found.to_pylist()) == brute.outcomes(photos, thresholds)
