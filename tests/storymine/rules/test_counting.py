from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from storymine.rules.counting import count_words
from storymine.rules.routes import Routes
from tests import brute_force_rules as brute

CHANNELS, WORDS = pa.list_(pa.int32()), pa.list_(pa.string())


@settings(max_examples=300)
@given(brute.photos(), brute.THRESHOLDS, st.booleans(), st.sampled_from([2, 5, 12, 1000]))
def test_tasks_together_count_what_brute_force_does(photos, thresholds, near_misses, task_photos):
    support = Counter(x for photo in photos for x in brute.antecedents(photo))
    support = {x: count for x, count in support.items() if count >= thresholds.min_count}
    assume(support)
    routes = Routes({x[0]: count for x, count in support.items() if len(x) == 1}, task_photos)
    itemsets = {
        "antecedent": pa.array([x[::-1] for x in support], CHANNELS),
        "antecedent_count": list(support.values()),
    }
    transactions = {
        "album": [ord(photo.album_id) - ord("r") for photo in photos],
        "channels": pa.array([photo.channels for photo in photos], CHANNELS),
        "words": pa.array([photo.words for photo in photos], WORDS),
    }
    sent = [
        pa.table(routes.send_itemsets(pa.record_batch(itemsets))),
        pa.table(routes.send_transactions(pa.record_batch(transactions))),
    ]

    found, partial, largest = [], Counter(), Counter()
    for task in range(routes.tasks):
        inputs = [table.filter(pc.field("task") == task) for table in sent]
        for x, word, count, total, album in (
            row.values() for row in count_words(task, *inputs, routes, thresholds, near_misses).to_pylist()
        ):
            x = tuple(x)
            largest[x] = max(largest[x], album * near_misses)
            if not routes.is_shard(task):
                found.append((x, word, count, total, count / total))
            elif word:
                partial[x, word] += count
    found += [
        (x, word, count, support[x], count / support[x])
        for (x, word), count in partial.items()
        if count >= thresholds.min_count
        and count / max(support[x] - largest[x], 1) >= thresholds.min_confidence
    ]
    assert sorted(found) == brute.mine(photos, thresholds, near_misses)
