"""One task's counts of words under antecedents (VSCMR, section 3.1.2)."""

import numba
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conf.settings import Rules
from schemas import RULES
from storymine.rules.ragged import Ragged
from storymine.rules.routes import Routes
from storymine.rules.trie import Trie, build_trie

# `largest_album` is the most photos with the antecedent that any one album has.
WORD_COUNTS = pa.schema([*list(RULES.schema)[:-1], pa.field("largest_album", pa.int64())])


def count_words(
    task: int, itemsets: pa.Table, transactions: pa.Table, routes: Routes, settings: Rules, near_misses: bool
) -> pa.Table:
    """Rows of `WORD_COUNTS` from the itemsets and transactions that `routes` sent to one task.

    `itemsets` has `antecedent` and `antecedent_count`; `transactions` has `album` (a number), `channels` and
    `words`. A whole task gives its rules, and with `near_misses` those that could hold without one album.
    A shard cannot apply thresholds, so it gives every count, and one row with a null word for each
    antecedent, so that its largest album is known for the words that occur only in other shards.
    """
    if not len(itemsets) or not len(transactions):
        return WORD_COUNTS.empty_table()
    transactions = transactions.sort_by("album")
    words = pc.list_flatten(transactions["words"]).combine_chunks().dictionary_encode()
    channels = routes.ranked(transactions["channels"])
    trie, ends = build_trie(routes.ranked(itemsets["antecedent"]).ascending())
    itemset_at = np.full(len(trie.label), -1)
    itemset_at[ends] = np.arange(len(ends))

    shard = routes.is_shard(task)
    found, largest_album = _count(
        trie,
        itemset_at,
        channels,
        Ragged.of(transactions["words"], words.indices.to_numpy()),
        transactions["album"].to_numpy().astype(np.int64),
        int(max(trie.label.max(), channels.values.max())) + 1,
        len(words.dictionary),
        1 if shard else settings.min_count,
        0.0 if shard else settings.min_confidence,
        near_misses,
    )
    itemset, word, count = found.reshape(-1, 3).T
    if shard:
        seen = np.flatnonzero(largest_album[ends])
        itemset = np.append(itemset, seen)
        word = np.pad(word, (0, len(seen)), constant_values=-1)
        count = np.pad(count, (0, len(seen)))
    columns = [
        Ragged.of(itemsets["antecedent"]).ascending().to_arrow().take(itemset),
        words.dictionary.take(pa.array(word, mask=word < 0)),
        count,
        itemsets["antecedent_count"].take(itemset),
        largest_album[ends[itemset]],
    ]
    return pa.table(columns, schema=WORD_COUNTS)


@numba.njit(cache=True)
def _count(
    trie: Trie,
    itemset_at: np.ndarray,
    channels: Ragged,
    words: Ragged,
    albums: np.ndarray,
    width: int,
    vocabulary: int,
    min_count: int,
    min_confidence: float,
    near_misses: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Go down the trie depth first, each node with the photos that hold its path, in order of album.

    Gives flat (itemset, word, count) triples, and each node's largest album.
    """
    found = []
    largest_album = np.zeros(len(trie.label), np.int64)
    counts, seen = np.zeros(vocabulary, np.int64), np.zeros(vocabulary, np.int64)
    child_at = np.zeros(width, np.int64)
    sizes = np.zeros(len(trie.label), np.int64)
    stack = [(0, np.arange(len(albums)))]
    while stack:
        node, photos = stack.pop()

        if itemset_at[node] >= 0:
            distinct = run = 0
            for i, photo in enumerate(photos):
                run = run + 1 if i and albums[photo] == albums[photos[i - 1]] else 1
                largest_album[node] = max(largest_album[node], run)
                for at in range(words.offsets[photo], words.offsets[photo + 1]):
                    word = words.values[at]
                    if counts[word] == 0:
                        seen[distinct] = word
                        distinct += 1
                    counts[word] += 1
            support = max(len(photos) - largest_album[node], 1) if near_misses else len(photos)
            for word in seen[:distinct]:
                # 3 / 5 rounds to the same float as 0.6, which a product with the threshold need not do.
                if counts[word] >= min_count and counts[word] / support >= min_confidence:
                    found.append(itemset_at[node])
                    found.append(word)
                    found.append(counts[word])
                counts[word] = 0

        first, last = trie.first_child[node], trie.first_child[node + 1]
        if first == last:
            continue
        # A counting sort hands the photos to all children at once. Channels of no child fall to node 0.
        for child in range(first, last):
            child_at[trie.label[child]] = child
        for photo in photos:
            for at in range(channels.offsets[photo], channels.offsets[photo + 1]):
                sizes[child_at[channels.values[at]]] += 1
        total = 0
        for child in range(first, last):
            sizes[child], total = total, total + sizes[child]
        handed = np.empty(total, np.int64)
        for photo in photos:
            for at in range(channels.offsets[photo], channels.offsets[photo + 1]):
                child = child_at[channels.values[at]]
                if child:
                    handed[sizes[child]] = photo
                    sizes[child] += 1
        start = 0
        for child in range(first, last):
            child_at[trie.label[child]] = 0
            if sizes[child] > start:
                stack.append((child, handed[start : sizes[child]]))
            start = sizes[child]
    return np.array(found), largest_album
