import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from storymine.rules.weighing import firing_thresholds, rule_sums, weigh
from storymine.rules.weighted import WeightedRules
from storymine.store.arrays.sums import total

WORDS = ["dog", "cake", "noise"]


def photos(seed):
    random = np.random.default_rng(seed)
    vectors = random.exponential(size=(200, 6)).astype(np.float32)
    vectors[:, 5] = 0
    causes = np.stack([vectors[:, 0] + vectors[:, 1], vectors[:, 2] - vectors[:, 3], np.ones(200)], 1)
    return vectors, causes + random.normal(size=causes.shape) > 1.5


def learned(vectors, said, min_count=3):
    thresholds = firing_thresholds({"photos": 200, "x": vectors.sum(0), "squares": (vectors**2).sum(0)})
    sums = total(rule_sums(vectors[part], said[part], thresholds) for part in (slice(70), slice(70, None)))
    return weigh(sums, WORDS, thresholds, min_count, 1.0, None)


@settings(max_examples=5)
@given(st.integers(0, 10**6))
def test_the_weights_minimise_the_elastic_net_and_the_counts_are_true(seed):
    vectors, said = photos(seed)
    rules = {(row["word"], row["channel"]): row for row in learned(vectors, said).to_pylist()}
    excess = (vectors - vectors.mean(0) - 0.5 * vectors.std(0)).clip(min=0)[:, :5].astype(float)
    centred = excess - excess.mean(0)
    norms = np.linalg.norm(centred, axis=0)
    for word, has in zip(WORDS, said.T, strict=True):

        def cost(weights, has=has):
            errors = has - has.mean() - centred @ weights
            return (
                errors @ errors / 2
                + has.std() * norms @ weights
                + 0.05 * (norms * weights) @ (norms * weights)
            )

        best = minimize(cost, np.zeros(5), bounds=[(0, None)] * 5).x
        assert [rules.get((word, c), {"weight": 0})["weight"] for c in range(5)] == pytest.approx(
            best, abs=1e-3
        )
    for (word, channel), rule in rules.items():
        fired = excess[:, channel] > 0
        assert (rule["count"], rule["antecedent_count"]) == (
            said[fired, WORDS.index(word)].sum(),
            fired.sum(),
        )


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.integers(1, 3))
def test_concepts_and_their_reasons_are_those_of_a_scan_of_the_rules(seed, count):
    vectors, said = photos(seed)
    table = learned(vectors, said)
    rules = WeightedRules(table)
    for vector, concepts in zip(vectors[:30], rules.infer(vectors[:30], count).to_pylist(), strict=True):
        fired, bases = {}, {}
        for rule in table.to_pylist():
            if (adds := rule["weight"] * (vector[rule["channel"]] - rule["threshold"])) > 0:
                fired.setdefault(rule["word"], []).append((-adds, rule["channel"], rule["count"]))
                bases[rule["word"]] = rule["base"]
        scores = {word: bases[word] - sum(each[0] for each in fired[word]) for word in fired}
        assert [each["word"] for each in concepts] == sorted(scores, key=scores.get, reverse=True)[:count]
        for concept in concepts:
            best = sorted(fired[concept["word"]])[:3]
            assert concept["score"] == pytest.approx(min(scores[concept["word"]], 1), abs=1e-5)
            assert (*concept["antecedent"], concept["count"]) == best[0][1:]
            assert [each.channel for each in rules.reasons(vector, concept["word"])] == [b[1] for b in best]


def test_without_any_rule_or_any_that_fires_a_photo_has_no_concept():
    vectors, said = photos(0)
    assert WeightedRules(learned(vectors, said, min_count=201)).infer(vectors[:2], 3).to_pylist() == [[], []]
    assert WeightedRules(learned(vectors, said)).infer(0 * vectors[:1], 3).to_pylist() == [[]]


def test_a_fold_has_only_its_own_rules():
    table = learned(*photos(0))
    both = pa.concat_tables([table, table[:1].set_column(7, "fold", pa.array([2], pa.int32()))])
    assert (len(WeightedRules(both).table), len(WeightedRules(both, 2).table)) == (len(table), 1)
