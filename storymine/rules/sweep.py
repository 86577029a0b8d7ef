"""VSCMR's Table 1 for a grid of thresholds, and its choice among them (section 4.2)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from storymine.rules.index import RuleIndex
from storymine.rules.quality import concept_quality, rule_counts


class PhotoSequence(NamedTuple):
    channels: list[list[int]]
    """One list for each photo."""
    words: set[str]
    """The lemmas that people wrote about its photos."""


@dataclass(frozen=True)
class Trial:
    """One pair of thresholds on one split."""

    min_count: int
    min_confidence: float
    size: dict[str, int]
    """The numbers of rules, antecedents and words, from `rule_counts`."""
    quality: dict[str, float]
    """The measures of `concept_quality`."""


@dataclass(frozen=True)
class Sweep:
    split: str
    sequences: int
    left_out: int
    """The number of the split's sequences that were skipped because a photo has no channels."""
    trials: list[Trial]
    """The trials on `split`, by ascending count and then confidence."""
    chosen: Trial
    """The chosen thresholds, with their figures on validation data, whatever `split` is."""


def try_thresholds(
    rules: pa.Table, sequences: Sequence[PhotoSequence], counts: Sequence[int], confidences: Sequence[float]
) -> list[Trial]:
    """Score the rules that each pair of thresholds would give. `rules` must be mined at no stricter ones."""
    references = [sequence.words for sequence in sequences]
    trials = []
    for count in sorted(set(counts)):
        frequent = rules.filter(pc.field("count") >= count)
        # A word's score is its best rule's confidence, so one inference serves every confidence.
        scored = list(_scored_words(frequent, sequences))
        for confidence in sorted(set(confidences)):
            # The stored confidence is exactly the quotient that mining compares with its threshold.
            size = rule_counts(frequent.filter(pc.field("confidence") >= confidence))
            inferred = [{word for word, score in words if score >= confidence} for words in scored]
            trials.append(Trial(count, confidence, size, concept_quality(inferred, references)))
    return trials


def choose(trials: Sequence[Trial]) -> Trial:
    """The highest F1 among the trials that leave the fewest sequences without a concept.

    This is the paper's rule whenever some trial leaves none. A tie goes to the fewer rules.
    """
    return min(trials, key=lambda trial: (trial.quality["zero"], -trial.quality["f1"], trial.size["rules"]))


def _scored_words(rules: pa.Table, sequences: Sequence[PhotoSequence]) -> Iterator[list[tuple[str, float]]]:
    concepts = RuleIndex(rules).infer([photo for sequence in sequences for photo in sequence.channels])
    start = 0
    for sequence in sequences:
        found = concepts.slice(start, len(sequence.channels)).flatten()
        yield list(zip(found.field("word").to_pylist(), found.field("score").to_pylist(), strict=True))
        start += len(sequence.channels)
