from collections import Counter

import pyarrow as pa
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from storymine.rules.mining.counting import count_words
from storymine.rules.mining.enumeration import enumerate_rules
from storymine.rules.mining.parcels import Photos
from storymine.rules.mining.tally import Bounds
from tests import brute_force_rules as brute


@settings(max_examples=300)
@given(brute.photos(), brute.THRESHOLDS, st.booleans(), st.sampled_from([2, 5, 12, 1000]), st.booleans())
def test_tasks_together_count_what_brute_force_does(photos, thresholds, near_misses, task_photos, enumerated):
    frequent = brute.frequent_itemsets(photos, thresholds.min_count, thresholds.max_length)
    assume(frequent)
    routes, transactions = brute.routed(photos, thresholds.min_count, task_photos)
    itemsets = pa.record_batch({"antecedent": pa.array([x[::-1] for x in frequent], pa.list_(pa.int32()))})

    found, partial, support, largest = [], Counter(), Counter(), Counter()
    for task, sent in routes.send_transactions(transactions, range(routes.shards.stop)):
        own, bounds = Photos.of(pa.table(sent)), Bounds.of(thresholds, near_misses, task in routes.shards)
        if enumerated:
            counts = enumerate_rules(own, routes.owned(task), routes, bounds)
        else:
            antecedents = pa.table(routes.send_itemsets(itemsets, range(task, task + 1)))["antecedent"]
            counts = count_words(own, antecedents, routes, bounds)
        for x, word, count, total, album in map(dict.values, counts.to_pylist()):
            x = tuple(x)
            largest[x] = max(largest[x], album)
            if not bounds.shard:
                found.append((x, word, count, total, count / total))
            elif word:
                partial[x, word] += count
            else:
                support[x] += total
    found += [
        (x, word, count, support[x], count / support[x])
        for (x, word), count in partial.items()
        if count >= thresholds.min_count
        and count / max(support[x] - largest[x], 1) >= thresholds.min_confidence
    ]
    assert sorted(found) == brute.mine(photos, thresholds, near_misses)
