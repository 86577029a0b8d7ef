import pytest
from hypothesis import given
from hypothesis import strategies as st

from storymine.conf.settings import Rules
from storymine.rules.quality import concept_quality
from storymine.rules.sweep import PhotoSequence, Trial, choose, try_thresholds
from tests.brute_force_rules import CHANNELS, WORDS, mine, photos, rule_table, scan

SEQUENCES = st.builds(PhotoSequence, st.lists(CHANNELS, min_size=1, max_size=3), WORDS.map(set))


@given(
    photos(),
    st.lists(SEQUENCES, min_size=1, max_size=5),
    st.lists(st.integers(1, 4), min_size=1, max_size=3),
    st.lists(st.sampled_from([0.1, 0.5, 0.6, 2 / 3, 0.7, 0.8, 1.0]), min_size=1, max_size=3),
)
def test_each_trial_is_what_mining_at_its_own_thresholds_gives(mined, sequences, counts, confidences):
    loosest = mine(mined, Rules(min_count=min(counts), min_confidence=min(confidences)))
    expected = []
    for count, confidence in sorted({(count, confidence) for count in counts for confidence in confidences}):
        rules = mine(mined, Rules(min_count=count, min_confidence=confidence))
        inferred = [
            {concept["word"] for photo in sequence.channels for concept in scan(rules, photo)}
            for sequence in sequences
        ]
        size = {
            "rules": len(rules),
            "antecedents": len({rule[0] for rule in rules}),
            "words": len({rule[1] for rule in rules}),
        }
        quality = concept_quality(inferred, [sequence.words for sequence in sequences])
        expected.append(Trial(count, confidence, size, quality))
    assert try_thresholds(rule_table(loosest), sequences, counts, confidences) == expected


@pytest.mark.parametrize(("count", "support", "bound"), [(3, 5, 0.6), (7, 10, 0.7), (55, 100, 0.55)])
def test_a_rule_exactly_at_both_bounds_passes(count, support, bound):
    rules = rule_table([((1,), "dog", count, support, count / support)])
    trials = try_thresholds(rules, [PhotoSequence([[1]], {"dog"})], [count], [bound, bound + 1e-9])
    assert [(trial.size["rules"], trial.quality["hit"]) for trial in trials] == [(1, 1), (0, 0)]


@pytest.mark.parametrize(
    ("zero_f1_rules", "winner"),
    [
        ([(0.051, 0.207, 1), (0.005, 0.207, 2), (0, 0.278, 5), (0, 0.228, 4), (0, 0.169, 3)], 2),  # Table 1
        ([(0, 0.2, 2), (0.001, 0.9, 1)], 0),
        ([(0.1, 0.2, 3), (0.1, 0.3, 2), (0.2, 0.9, 1)], 1),
        ([(0, 0.2, 2), (0, 0.2, 1)], 1),
    ],
)
def test_the_choice_is_the_fewest_empty_sequences_then_f1_then_the_fewest_rules(zero_f1_rules, winner):
    trials = [Trial(3, 0.6, {"rules": rules}, {"zero": zero, "f1": f1}) for zero, f1, rules in zero_f1_rules]
    assert choose(trials) is trials[winner]
