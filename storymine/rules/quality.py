"""The size of a rule set, and how well its concepts match what people wrote."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from storymine.rules.trie import build_trie
from storymine.store.arrays.ragged import Ragged

_MEASURES = ("num", "hit", "zero", "precision", "recall", "f1")


def concept_quality(inferred: Sequence[set[str]], references: Sequence[set[str]]) -> dict[str, float]:
    """VSCMR's Table 1, each measure averaged over the photos or sequences.

    `num` is the number of concepts, `hit` the number among the reference words, and `zero` the share with no
    concept at all. A ratio with a denominator of zero counts as 0.
    """
    rows = []
    for concepts, words in zip(inferred, references, strict=True):
        num, hit, wanted = len(concepts), len(concepts & words), len(words)
        ratios = (hit / num, hit / wanted, 2 * hit / (num + wanted)) if hit else (0, 0, 0)
        rows.append((num, hit, num == 0, *ratios))
    means = np.mean(rows, axis=0) if rows else np.zeros(len(_MEASURES))
    return dict(zip(_MEASURES, means.tolist(), strict=True))


def rule_counts(rules: pa.Table) -> dict[str, int]:
    """The numbers of rules, distinct antecedents and distinct words."""
    _, ends = build_trie(Ragged.of(rules["antecedent"]))
    return {"rules": len(rules), "antecedents": len(np.unique(ends)), "words": len(pc.unique(rules["word"]))}
