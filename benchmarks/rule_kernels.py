"""Time the mining kernel against pyfim, and concept inference against a scan of the rules, on one core.

Usage: python benchmarks/rule_kernels.py TRANSACTIONS.jsonl
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from eclat import as_set, eclat, peer_as_set, transactions
from figures import require, row, timed

from storymine.conf.settings import Rules
from storymine.readers.transactions import read_transactions
from storymine.rules.index import RuleIndex
from storymine.rules.mining.enumeration import enumerate_rules
from storymine.rules.mining.parcels import Photos
from storymine.rules.mining.routes import Routes
from storymine.rules.mining.tally import Bounds


def mine(rows: pa.RecordBatch, settings: Rules) -> pa.Table:
    """All that one task does, and the counting of items before it."""

    def frequent(name: str) -> dict:
        items, counts = pc.value_counts(rows[name].flatten()).flatten()
        often = pc.greater_equal(counts, settings.min_count)
        return dict(zip(items.filter(often).to_pylist(), counts.filter(often).to_pylist(), strict=True))

    routes = Routes(frequent("channels"), sorted(frequent("words")), task_photos=2**31)
    photos = Photos.of(pa.table(routes.numbered(rows)))
    return enumerate_rules(photos, routes.owned(0), routes, Bounds.of(settings, False, False))


def scan(rules: list[tuple[frozenset, str, float]], channels: set[int]) -> dict[str, float]:
    """`rules` are by rising confidence."""
    return {word: confidence for antecedent, word, confidence in rules if antecedent <= channels}


def main(path: Path) -> None:
    images, texts = read_transactions(path, "benchmark")
    training, settings = texts.filter(pc.field("split") == "train"), Rules()
    channels = images["channels"].take(pc.index_in(training["photo_id"], images["photo_id"]))
    columns = {"album": np.arange(len(training)), "channels": channels, "words": training["words"]}
    rows = pa.table(columns).combine_chunks()
    joined, distinct = transactions(rows), pc.unique(pc.list_flatten(channels)).to_pylist()
    ours, rules = timed(lambda: mine(rows.to_batches()[0], settings), repeats=5)
    theirs, expected = timed(lambda: eclat(joined, distinct, settings), repeats=5)
    require(as_set(rules) == peer_as_set(expected), "The rules")
    row("Mining kernel, one core", ours, "pyfim's `eclat`", theirs, f"The same {len(rules):,} rules")

    confidence = pc.divide(rules["count"].cast(pa.float64()), rules["antecedent_count"])
    rules = rules.append_column("confidence", confidence).sort_by("confidence")
    listed = [(frozenset(r["antecedent"]), r["word"], r["confidence"]) for r in rules.to_pylist()]
    photos = images["channels"].combine_chunks()
    ours, concepts = timed(lambda: RuleIndex(rules).infer(photos), repeats=5)
    theirs, expected = timed(lambda: [scan(listed, set(each)) for each in photos.to_pylist()])
    found = [{concept["word"]: concept["score"] for concept in each} for each in concepts.to_pylist()]
    require(found == expected, "The concepts")
    stage = f"Concept inference, {len(photos):,} photos"
    row(stage, ours, "A scan of the rules", theirs, "The same concepts; building the index included")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
