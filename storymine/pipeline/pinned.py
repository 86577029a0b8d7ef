"""Reading a plan's tables by the names of their stages, at the versions that a training or job has fixed."""

from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa

from storymine.pipeline.plan import Plan
from storymine.pipeline.stages import STAGES
from storymine.schemas import TABLES
from storymine.store.lineage import Snapshot
from storymine.store.tables import Part
from storymine.vision.extractor import Extractor

# A row of region features can have 400 KB, and readers turn a batch's rows into Python objects.
_ROWS_AT_ONCE = 128


class PinnedTables:
    """The `TrainingTables` of the evidence sources. An ingested table is named by its own name."""

    def __init__(self, plan: Plan, pinned: Mapping[Part, Snapshot]) -> None:
        self.plan, self._pinned = plan, pinned
        self.settings, self.workspace, self.datasets = plan.settings, plan.workspace, plan.story_datasets

    @property
    def relation_model(self) -> str:
        return self.plan.relation_model

    def covers(self, stage: str, dataset: str) -> bool:
        """Whether a stage has rows for a data set. A network's stage has none for stories without photos."""
        return dataset in STAGES[stage].covers(self.plan)

    def read(self, stage: str, dataset: str = "") -> pa.Table:
        part, version = self._at(stage, dataset)
        return self.plan.tables.read(part, version=version)

    def batches(self, stage: str, dataset: str) -> Iterator[pa.RecordBatch]:
        part, version = self._at(stage, dataset)
        for batch in self.plan.tables.batches(part, version=version):
            yield from (batch.slice(start, _ROWS_AT_ONCE) for start in range(0, len(batch), _ROWS_AT_ONCE))

    def first(self, stage: str, dataset: str, column: str) -> Any:
        part, version = self._at(stage, dataset)
        return (self.plan.tables.first(part, [column], version) or {}).get(column)

    def extractor(self, dataset: str) -> Extractor | None:
        if self.plan.datasets[dataset].is_text:
            others = self.plan.illustrated(self.datasets)
            return self.extractor(others[0]) if others else Extractor.kept(self.settings.features)
        made_by = {name: self.first("features", dataset, name) for name in ("backbone", "revision", "size")}
        reduced = self.settings.features.reduced_decoding and not self.plan.datasets[dataset].vectors
        return Extractor(**made_by, reduced_decoding=reduced) if made_by["backbone"] else None

    def type_of(self, stage: str, column: str) -> pa.DataType:
        return STAGES[stage].table.schema.field(column).type

    def _at(self, stage: str, dataset: str) -> tuple[Part, int | None]:
        part = STAGES[stage](self.plan, dataset) if stage in STAGES else Part(TABLES[stage], dataset)
        return part, self._pinned[part].version if part in self._pinned else None
