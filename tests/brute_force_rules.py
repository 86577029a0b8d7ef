"""Slow, obvious twins of mining and concept inference, and the small data that they are held against."""

from collections import Counter
from fractions import Fraction
from itertools import combinations
from random import Random
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from hypothesis import strategies as st

from storymine.conf.settings import Rules
from storymine.rules.mining.routes import Routes
from storymine.schemas import IMAGE_TRANSACTIONS, RULES, TEXT_TRANSACTIONS


class Photo(NamedTuple):
    photo_id: str
    channels: list[int]
    words: list[str]
    album_id: str = "album"
    split: str = "train"
    dataset: str = "a"


CHANNELS = st.sets(st.sampled_from([0, 1, 2, 7, 300, 2**31 - 1]), max_size=5).map(sorted)
WORDS = st.sets(st.sampled_from(["ant", "bee", "Zoo", "été"])).map(sorted)
THRESHOLDS = st.builds(
    Rules,
    max_length=st.sampled_from([None, None, 1, 2]),
    min_count=st.integers(1, 3),
    min_confidence=st.sampled_from([0.1, 0.5, 0.6, 2 / 3, 0.7, 1.0]),
)


def photos():
    rows = st.lists(st.tuples(CHANNELS, WORDS, st.sampled_from("pqrs")), min_size=1, max_size=40)
    return rows.map(lambda rows: [Photo(str(i), *row) for i, row in enumerate(rows)])


def two_datasets(seed):
    """Photos of two splits. The data sets share ids, which must not make them share photos or albums."""
    random = Random(seed)
    return [
        Photo(
            str(i),
            sorted(random.sample(range(7), 3)),
            random.sample("wxyz", 2),
            random.choice("pqrs"),
            random.choice(["train", "train", "test"]),
            dataset,
        )
        for dataset in "ab"
        for i in range(30)
    ]


def antecedents(photo):
    return [subset for size in range(1, 7) for subset in combinations(photo.channels, size)]


def frequent_itemsets(photos, min_count, max_length=None):
    support = Counter(x for photo in photos for x in antecedents(photo))
    return {
        x: count for x, count in support.items() if count >= min_count and len(x) <= (max_length or len(x))
    }


def routed(photos, min_count, task_photos):
    """The routes of some photos, and their transactions in order of album. Some albums are below zero."""
    channels, words = (Counter(item for photo in photos for item in photo[field]) for field in (1, 2))
    frequent = {channel: count for channel, count in channels.items() if count >= min_count}
    albums = {name: number for number, name in enumerate(sorted({photo.album_id for photo in photos}), -2)}
    rows = sorted(
        ({"album": albums[p.album_id], **p._asdict()} for p in photos), key=lambda row: row["album"]
    )
    schema = pa.schema(
        {"album": pa.int64(), "channels": pa.list_(pa.int32()), "words": pa.list_(pa.string())}
    )
    routes = Routes(frequent, [word for word, count in words.items() if count >= min_count], task_photos)
    return routes, pa.RecordBatch.from_pylist(rows, schema)


def mine(photos, settings, near_misses=False):
    """Sorted tuples in the column order of `rules`."""
    training = [photo for photo in photos if photo.split == "train"]
    support = Counter(x for photo in training for x in antecedents(photo))
    joint = Counter((x, word) for photo in training for x in antecedents(photo) for word in photo.words)
    largest = Counter()
    if near_misses:
        in_album = Counter((x, p.dataset, p.album_id) for p in training for x in antecedents(p))
        for (x, *_), count in in_album.items():
            largest[x] = max(largest[x], count)
    confidence = Fraction(settings.min_confidence).limit_denominator(100)
    return sorted(
        (x, word, count, support[x], count / support[x])
        for (x, word), count in joint.items()
        if len(x) <= (settings.max_length or len(x))
        and count >= settings.min_count
        and count >= confidence * (support[x] - largest[x])
    )


def scan(rules, channels):
    best = {}
    for x, word, count, support, score in sorted(rules, key=lambda r: (-r[4], -r[2], len(r[0]), r[0])):
        if set(x) <= set(channels) and word not in best:
            best[word] = {
                "word": word,
                "score": score,
                "antecedent": list(x),
                "count": count,
                "antecedent_count": support,
            }
    return sorted(best.values(), key=lambda concept: (-concept["score"], concept["word"]))


def without_own_album(photos, photo, settings):
    others = [p for p in photos if (p.dataset, p.album_id) != (photo.dataset, photo.album_id)]
    return scan(mine(others, settings), photo.channels)


def totals(rules, channels):
    """For each word, the number of rules that fire, and the sums of their two counts."""
    fired = [(word, count, support) for x, word, count, support, _ in rules if set(x) <= set(channels)]
    by_word = {word: [(1, *counts) for other, *counts in fired if other == word] for word, *_ in fired}
    return {word: tuple(map(sum, zip(*rows, strict=True))) for word, rows in by_word.items()}


def outcomes(photos, settings):
    """The sorted totals of each training photo's leak-free concepts, with whether the photo has the word."""
    rows = []
    for photo in (p for p in photos if p.split == "train"):
        others = [p for p in photos if (p.dataset, p.album_id) != (photo.dataset, photo.album_id)]
        rows += [
            (*x, word in photo.words) for word, x in totals(mine(others, settings), photo.channels).items()
        ]
    return sorted(rows)


def album_columns(photos):
    """The channels, words and album offsets that `RuleIndex` takes, for photos that are sorted by album."""
    _, starts = np.unique([photo.album_id for photo in photos], return_index=True)
    return (
        pa.array([photo.channels for photo in photos], pa.list_(pa.int32())),
        pa.array([photo.words for photo in photos], pa.list_(pa.string())),
        np.append(starts, len(photos)),
    )


def rule_table(rules):
    return pa.Table.from_pylist([dict(zip(RULES.schema.names, r, strict=True)) for r in rules], RULES.schema)


def rule_tuples(table):
    return sorted((tuple(x), *rest) for x, *rest in map(dict.values, table.to_pylist()))


def frames(spark, photos):
    rows = [photo._asdict() for photo in photos]
    tables = (IMAGE_TRANSACTIONS, TEXT_TRANSACTIONS)
    return [spark.createDataFrame(pa.Table.from_pylist(rows, table.schema)) for table in tables]
