import numpy as np
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from storymine.rules.index import RuleIndex
from storymine.schemas import CONCEPT
from tests import brute_force_rules as brute


def test_a_word_comes_from_its_most_confident_then_commonest_then_shortest_then_lowest_rule():
    losers = [((1,), "dog", 9, 10, 0.9), ((2,), "dog", 3, 3, 1.0), ((1, 2), "dog", 4, 4, 1.0)]
    rules = brute.rule_table([*losers, ((4,), "dog", 4, 4, 1.0), ((3,), "dog", 4, 4, 1.0)])
    assert RuleIndex(rules).infer([[1, 2, 3, 4], [5]]).to_pylist() == [
        [{"word": "dog", "score": 1.0, "antecedent": [3], "count": 4, "antecedent_count": 4}],
        [],
    ]


def test_no_rules_give_every_photo_an_empty_list():
    index = RuleIndex(brute.rule_table([]))
    found = index.infer([[1, 2], []])
    assert (found.type, found.to_pylist()) == (pa.list_(CONCEPT), [[], []])
    assert len(index.infer([])) == 0


def test_channels_may_be_a_matrix_unsorted_or_repeated():
    index = RuleIndex(brute.rule_table([((1, 2), "dog", 3, 3, 1.0)]))
    found = index.infer(np.array([[2, 1, 1], [2, 2, 3]], np.int32))
    assert [len(concepts) for concepts in found] == [1, 0]


@settings(max_examples=200)
@given(brute.photos(), brute.THRESHOLDS, st.lists(brute.CHANNELS), st.randoms())
def test_the_index_agrees_with_a_scan_in_any_row_order(photos, thresholds, queries, random):
    rules = brute.mine(photos, thresholds)
    random.shuffle(rules)
    chunked = pa.concat_tables([brute.rule_table(rules[:3]), brute.rule_table(rules[3:])])
    assert RuleIndex(chunked).infer(queries).to_pylist() == [brute.scan(rules, query) for query in queries]


@settings(max_examples=200)
@given(brute.photos(), brute.THRESHOLDS)
def test_leak_free_concepts_are_those_of_mining_without_the_album(photos, thresholds):
    photos = sorted(photos, key=lambda photo: photo.album_id)
    candidates = RuleIndex(brute.rule_table(brute.mine(photos, thresholds, near_misses=True)))
    found = candidates.infer_leak_free(*brute.album_columns(photos), thresholds)
    assert found.to_pylist() == [brute.without_own_album(photos, photo, thresholds) for photo in photos]
