"""A stage: one job that writes one part of a table from other parts."""

from dataclasses import dataclass
from typing import Any

from schemas import Table
from storymine.errors import InputError
from storymine.store.lineage import Snapshot, fingerprint
from storymine.store.tables import Part, Tables

# Raise a table's number when a correction changes what its job writes. The others are at 1.
_CODE_VERSIONS = {"features": 2, "objects": 2, "scene_graphs": 2, "text_transactions": 2}


@dataclass(frozen=True)
class Stage:
    output: Part
    inputs: tuple[Part, ...]
    settings: dict[str, Any]
    """The settings that change the output, and no others."""

    @classmethod
    def deriving(cls, table: Table, dataset: str, inputs: list[Part], **settings: Any) -> "Stage":
        """The stage that writes `table`, in the variant that its settings and those upstream name."""
        # Data sets share a variant, each in its own partition, unless the table pools them.
        upstream = sorted({(part.path, "" if table.by_dataset else part.dataset) for part in inputs})
        return cls(Part(table, dataset, fingerprint([settings, upstream])), tuple(inputs), settings)

    @property
    def job(self) -> str:
        """The script that runs this stage: the trainer's `pretrain`, or else one of `spark_jobs`."""
        name = self.output.table.name
        return {"rules": "mine_rules", "graph_embeddings": "pretrain"}.get(name, name)

    @property
    def code_version(self) -> int:
        return _CODE_VERSIONS.get(self.output.table.name, 1)

    @property
    def label(self) -> str:
        return f"{self.job} ({self.output.dataset})" if self.output.dataset else self.job

    def reads(self, table: Table) -> bool:
        return any(part.table is table for part in self.inputs)

    def is_current(self, tables: Tables) -> bool:
        """Whether today's code made the output from what the inputs hold now."""
        record = tables.record(self.output)
        if record is None or record.code_version != self.code_version:
            return False
        snapshots = [tables.snapshot(part) for part in self.inputs]
        return all(snapshots) and record.made_from([s for s in snapshots if s])

    def is_stale(self, tables: Tables) -> bool:
        """Whether running the stage could change its output."""
        record = tables.record(self.output)
        return record is None or record.rejected > 0 or not self.is_current(tables)


def stale_stages(stages: list[Stage], tables: Tables) -> list[Stage]:
    """The stale stages, and those downstream of them, which may turn out to be unaffected."""
    stale: list[Stage] = []
    for stage in stages:
        if any(earlier.output in stage.inputs for earlier in stale) or stage.is_stale(tables):
            stale.append(stage)
    return stale


def pin(parts: tuple[Part, ...], tables: Tables) -> dict[Part, Snapshot]:
    """Fix the version of each part, so that a stage reads one state of it throughout."""
    pinned = {}
    for part in parts:
        snapshot = tables.snapshot(part)
        if snapshot is None:
            raise InputError(
                f"The {part.table.name} table is not made yet for these settings. "
                "Run its job first, or `storymine run`, which runs every stale stage."
            )
        pinned[part] = snapshot
    return pinned
