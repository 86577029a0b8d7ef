"""Portable rule sets. Each rule has its source, and the set records which network its channels refer to."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import pyarrow as pa
import pyarrow.compute as pc

from storymine.errors import InputError
from storymine.schemas import RULES

SOURCED_RULES = RULES.schema.append(pa.field("source", pa.string()))
SEEN_WORDS = "seen words"
"""What stands for the backbone of rules whose channels are entries of a vocabulary."""


@dataclass(frozen=True)
class Channels:
    """The settings that determine a photo's channels. Rules apply only to photos with the same settings."""

    backbone: str | None
    """None for imported transactions, and for imported vectors whose network was not declared."""
    revision: str | None
    """None where it is not known, as for imported vectors."""
    photo_size: int | None
    """None if each photo keeps its own size."""
    top_k: int | None
    """None for weighted rules, which read every channel."""

    @classmethod
    def of_seen_words(cls, vocabulary: str, top_k: int) -> "Channels":
        """`vocabulary` is its fingerprint. A word means the same whichever network saw it."""
        return cls(SEEN_WORDS, vocabulary, None, top_k)

    def differences(self, other: "Channels") -> str:
        """Describe how `other` differs, with this side's value first, or return "".

        An unknown revision matches.
        """
        ours, theirs = self._shown(), other._shown()
        if not (self.revision and other.revision and ours["backbone"] == theirs["backbone"]):
            del ours["revision"]
        return ", ".join(f"{key} ({ours[key]} and {theirs[key]})" for key in ours if ours[key] != theirs[key])

    def _shown(self) -> dict[str, object]:
        return {
            # timm's own models have one name with their repository's owner, and one without.
            "backbone": (self.backbone or "undeclared").removeprefix("timm/"),
            "revision": self.revision,
            "photo size": self.photo_size or "the photo's own",
            "top_k": self.top_k,
        }


@dataclass(frozen=True)
class RuleSet:
    rules: pa.Table
    """Rows of `SOURCED_RULES`, one for each source of a rule. Weighted ones have further columns, and
    rules over seen words have their `premise` in words."""
    channels: Channels

    @classmethod
    def of(cls, rules: pa.Table, source: str, channels: Channels) -> "RuleSet":
        """Give every rule the same source."""
        plain = rules.select(RULES.schema.names)
        return cls(plain.append_column("source", pa.repeat(source, len(plain))).cast(SOURCED_RULES), channels)

    @classmethod
    def of_weighted(cls, rules: pa.Table, source: str, channels: Channels) -> "RuleSet":
        """From rows of `WEIGHTED_RULES`, without those of the folds. They keep `threshold` and `weight`."""
        rules = rules.filter(pc.field("fold").is_null())
        columns = dict(zip(rules.column_names, rules.columns, strict=True))
        columns["antecedent"] = pa.FixedSizeListArray.from_arrays(rules["channel"].combine_chunks(), 1)
        columns["confidence"] = rules["count"].to_numpy() / rules["antecedent_count"].to_numpy()
        shown = cls.of(pa.table(columns), source, channels).rules
        for name in ("threshold", "weight"):
            shown = shown.append_column(name, rules[name])
        return cls(shown, replace(channels, top_k=None))

    def named(self, phrases: Sequence[str]) -> "RuleSet":
        """Add each rule's `premise`, such as "a cake + candles", from the phrase of each channel."""
        premises = [" + ".join(phrases[x] for x in each) for each in self.rules["antecedent"].to_pylist()]
        return replace(self, rules=self.rules.append_column("premise", pa.array(premises, pa.string())))

    @property
    def is_weighted(self) -> bool:
        return self.channels.top_k is None

    @property
    def sources(self) -> dict[str, int]:
        """The number of rules from each source."""
        counted = pc.value_counts(self.rules["source"]).to_pylist()
        return dict(sorted((each["values"], each["counts"]) for each in counted))

    @property
    def digest(self) -> str:
        """A hash of the rules and their counts, whatever their order and sources."""
        return hashlib.sha256("\n".join(sorted(_keys(self.rules).to_pylist())).encode()).hexdigest()[:16]


def merge(named: Sequence[tuple[str, RuleSet]]) -> RuleSet:
    """Return the union of named rule sets.

    A row is dropped only if its rule, counts and source all repeat.
    """
    for (first, ours), (second, theirs) in combinations(named, 2):
        if differences := ours.channels.differences(theirs.channels):
            raise InputError(
                f"{first} and {second} differ in {differences}, so their channels mean different things. "
                "Mine both with the same features.backbone, features.size and rules.top_k."
            )
    sets = [each for _, each in named]
    rules = pa.concat_tables((each.rules for each in sets), promote_options="default")
    keys = _keys(rules, "source")
    revision = next((each.channels.revision for each in sets if each.channels.revision), None)
    distinct = rules.take(pc.index_in(pc.unique(keys), keys))
    return RuleSet(distinct, replace(sets[0].channels, revision=revision))


def antecedent_texts(rules: pa.Table) -> pa.ChunkedArray:
    """Format antecedents like `[181, 609]`. Without brackets, a spreadsheet could read one as a number."""
    channels = pc.binary_join(rules["antecedent"].cast(pa.list_(pa.string())), ", ")
    return pc.binary_join_element_wise("[", channels, "]", "")


def _keys(rules: pa.Table, *further: str) -> pa.ChunkedArray:
    columns = (rules[name].cast(pa.string()) for name in ("count", "antecedent_count", "word", *further))
    return pc.binary_join_element_wise(antecedent_texts(rules), *columns, "\0")
