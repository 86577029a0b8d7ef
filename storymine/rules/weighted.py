"""Concepts from weighted rules: each rule has one channel, and those that fire add up."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from storymine.schemas import CONCEPT

FOLDS = 5
_REASONS = 3


@dataclass(frozen=True)
class Reason:
    """A rule that fired: `count` of the `antecedent_count` training photos that it fires on had its word."""

    channel: int
    adds: float
    count: int
    antecedent_count: int


class WeightedRules:
    """score(w) = base(w) + Σ weight(c, w) × max(0, activation(c) − threshold(c)), which estimates P(w).

    Weights are positive, so a rule never counts against a word. A word is inferred only if one rule fires.
    """

    def __init__(self, table: pa.Table, fold: int | None = None) -> None:
        """Use the rows of `schemas.WEIGHTED_RULES` for one fold or, for None, those fitted to all photos."""
        chosen = pc.field("fold").is_null() if fold is None else pc.field("fold") == fold
        self.table = rules = table.filter(chosen).sort_by([("word", "ascending"), ("channel", "ascending")])
        self._words = pc.unique(rules["word"])
        words = pc.index_in(rules["word"], self._words).to_numpy()
        self._channels, channels = np.unique(rules["channel"].to_numpy(), return_inverse=True)
        self._thresholds, self._bases = np.zeros(len(self._channels)), np.zeros(len(self._words))
        self._thresholds[channels] = rules["threshold"].to_numpy()
        self._bases[words] = rules["base"].to_numpy()
        self._weights = np.zeros((len(self._words), len(self._channels)))
        self._rows = np.zeros(self._weights.shape, np.int32)
        self._weights[words, channels] = rules["weight"].to_numpy()
        self._rows[words, channels] = range(len(rules))

    def counts(self) -> dict[str, int]:
        return {"rules": len(self.table), "antecedents": len(self._channels), "words": len(self._words)}

    def infer(self, vectors: np.ndarray, count: int) -> pa.Array:
        """For each photo, its `count` best words as a list of `schemas.CONCEPT`."""
        excess = self._excess(vectors)
        added = excess @ self._weights.T
        scores = np.where(added > 0, added + self._bases, 0)
        best = np.argsort(-scores, axis=1, kind="stable")[:, :count]
        photos, places = np.nonzero(np.take_along_axis(scores, best, 1) > 0)
        words = best[photos, places]
        strongest = [(self._weights[w] * excess[p]).argmax() for p, w in zip(photos, words, strict=True)]
        rules = self.table.take(self._rows[words, strongest]).combine_chunks()
        fields = [
            self._words.take(words),
            pa.array(scores[photos, words].clip(max=1)),
            pa.ListArray.from_arrays(np.arange(len(rules) + 1, dtype=np.int32), rules["channel"].to_numpy()),
            *(pa.array(rules[name].to_numpy()) for name in ("count", "antecedent_count")),
        ]
        offsets = np.searchsorted(photos, np.arange(len(vectors) + 1)).astype(np.int32)
        concepts = pa.StructArray.from_arrays(fields, CONCEPT.names).cast(CONCEPT)
        return pa.ListArray.from_arrays(offsets, concepts)

    def reasons(self, vector: np.ndarray, word: str) -> tuple[Reason, ...]:
        """The rules that add most to a word's score."""
        number = self._words.index(word).as_py()
        adds = self._weights[number] * self._excess(vector)
        most = [place for place in np.argsort(-adds, kind="stable")[:_REASONS] if adds[place] > 0]
        rules = self.table.take(self._rows[number, most]).to_pylist()
        return tuple(
            Reason(rule["channel"], float(adds[place]), rule["count"], rule["antecedent_count"])
            for place, rule in zip(most, rules, strict=True)
        )

    def _excess(self, vectors: np.ndarray) -> np.ndarray:
        return (vectors[..., self._channels] - self._thresholds).clip(min=0)
