"""The peer of the mining kernel: Christian Borgelt's Eclat, told that only words may be consequents."""

from collections.abc import Iterable

import fim
import pyarrow as pa

from storymine.conf.settings import Rules


def transactions(rows: pa.Table) -> list[list]:
    """A list, because pyfim 6.28 crashes on a generator."""
    return list(map(list.__add__, rows["channels"].to_pylist(), rows["words"].to_pylist()))


def eclat(joined: list[list], channels: Iterable[int], settings: Rules) -> list[tuple]:
    """(word, antecedent, count, antecedent count). Mode "o" bounds the joint count, as storymine does."""
    appear = {None: "c"} | dict.fromkeys(channels, "a")
    percent = 100 * settings.min_confidence
    return fim.eclat(joined, "r", -settings.min_count, percent, 2, report="ab", mode="o", appear=appear)


def as_set(rules: pa.Table) -> set[tuple]:
    columns = (rules[name].to_pylist() for name in ("word", "antecedent", "count", "antecedent_count"))
    return peer_as_set(zip(*columns, strict=True))


def peer_as_set(rules: Iterable[tuple]) -> set[tuple]:
    return {(word, tuple(sorted(antecedent)), *counts) for word, antecedent, *counts in rules}
