"""Evidence from rules: the concepts that the channels of a photo's CNN vector imply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq

from storymine.evidence.protocol import EvidenceSource, Findings, TrainingTables
from storymine.rules.calibration import Calibration
from storymine.rules.index import RuleIndex
from storymine.rules.quality import rule_counts
from storymine.rules.transactions import top_channels
from storymine.rules.weighted import WeightedRules
from storymine.store.arrays.matrices import Columns, to_matrix


@dataclass
class MinedRules(EvidenceSource):
    """VSCMR's rules: a word is a concept if any rule for it fires on the photo's strongest channels."""

    rules: pa.Table
    top_k: int
    calibration: Calibration | None = None

    @classmethod
    def from_tables(cls, tables: TrainingTables) -> Self:
        return cls(tables.read("rules"), tables.settings.rules.top_k)

    def observe(self, shrunk: Sequence[None], earlier: Columns, findings: Sequence[Findings]) -> Columns:
        concepts = self._index.infer(top_channels(to_matrix(earlier["vector"]), self.top_k), self.calibration)
        for photo, rows in zip(findings, concepts.to_pylist(), strict=True):
            photo.concepts = rows
        return {"concepts": concepts}

    def figures(self) -> dict[str, float]:
        return {f"rules/{name}": count for name, count in rule_counts(self.rules).items()}

    def save(self, folder: Path) -> dict[str, Any]:
        pq.write_table(self.rules, folder / "rules.parquet", compression="zstd")
        return {"top_k": self.top_k}

    @classmethod
    def load(cls, folder: Path, config: Mapping[str, Any]) -> Self:
        return cls(pq.read_table(folder / "rules.parquet"), config["top_k"])

    @cached_property
    def _index(self) -> RuleIndex:
        return RuleIndex(self.rules)


class CalibratedRules(MinedRules):
    """The same concepts, each scored by all the rules that fire for it."""

    @classmethod
    def from_tables(cls, tables: TrainingTables) -> Self:
        calibration = Calibration(**tables.read("calibration").to_pylist()[0])
        return replace(super().from_tables(tables), calibration=calibration)

    def save(self, folder: Path) -> dict[str, Any]:
        assert self.calibration
        return super().save(folder) | {"calibration": self.calibration._asdict()}

    @classmethod
    def load(cls, folder: Path, config: Mapping[str, Any]) -> Self:
        return replace(super().load(folder, config), calibration=Calibration(**config["calibration"]))


@dataclass
class Weighted(EvidenceSource):
    """One-channel rules whose weights add up to a score for each word. The `count` best are concepts."""

    rules: WeightedRules
    count: int

    @classmethod
    def from_tables(cls, tables: TrainingTables) -> Self:
        return cls(WeightedRules(tables.read("weighted_rules")), tables.settings.concepts.count)

    def observe(self, shrunk: Sequence[None], earlier: Columns, findings: Sequence[Findings]) -> Columns:
        vectors = to_matrix(earlier["vector"])
        concepts = self.rules.infer(vectors, self.count)
        for photo, vector, rows in zip(findings, vectors, concepts.to_pylist(), strict=True):
            photo.concepts = [row | {"reasons": self.rules.reasons(vector, row["word"])} for row in rows]
        return {"concepts": concepts}

    def figures(self) -> dict[str, float]:
        return {f"rules/{name}": count for name, count in self.rules.counts().items()}

    def save(self, folder: Path) -> dict[str, Any]:
        pq.write_table(self.rules.table, folder / "weighted_rules.parquet", compression="zstd")
        return {"count": self.count}

    @classmethod
    def load(cls, folder: Path, config: Mapping[str, Any]) -> Self:
        return cls(WeightedRules(pq.read_table(folder / "weighted_rules.parquet")), config["count"])
