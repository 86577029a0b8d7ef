"""How a stage is declared, and how to tell whether its output is stale."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from storymine.errors import InputError
from storymine.pipeline.plan import Plan
from storymine.schemas import Table
from storymine.store.lineage import Record, Snapshot, fingerprint
from storymine.store.tables import Part, Tables


class Recipe(NamedTuple):
    inputs: Sequence[Part]
    settings: dict[str, Any]
    """The settings that change the output, and no others."""


@dataclass(frozen=True, eq=False)
class Declaration:
    """One kind of stage. Calling it returns the part of its table that a plan's settings select."""

    define: Callable[[Plan, str], Recipe | Part]
    """Returns a data set's recipe, or else the part itself if it is made elsewhere, such as by an import."""
    table: Table
    job: str
    """The script that writes the table, in `spark_jobs/` or in `trainer/`."""
    runner: Literal["spark", "trainer", "command"]
    code_version: int
    """Raise it when a correction changes what the job writes. Tables that earlier code wrote turn stale."""
    covers: Callable[[Plan], tuple[str, ...]]
    """The data sets that the job processes when it is run alone."""

    def __call__(self, plan: Plan, dataset: str = "") -> Part:
        found = self.resolve(plan, dataset)
        return found.output if isinstance(found, Stage) else found

    def resolve(self, plan: Plan, dataset: str = "") -> "Stage | Part":
        dataset = dataset if self.table.by_dataset else ""
        if isinstance(recipe := self.define(plan, dataset), Part):
            return recipe
        # Data sets share a variant of the table, each in its own partition, unless the table pools them.
        upstream = {(part.path, "" if self.table.by_dataset else part.dataset) for part in recipe.inputs}
        output = Part(self.table, dataset, fingerprint([recipe.settings, sorted(upstream)]))
        return Stage(self, output, tuple(recipe.inputs), recipe.settings)


@dataclass(frozen=True)
class Stage:
    """One run of a job, which writes one part of a table from other parts."""

    declaration: Declaration
    output: Part
    inputs: tuple[Part, ...]
    settings: dict[str, Any]

    @property
    def label(self) -> str:
        job = self.declaration.job
        return f"{job} ({self.output.dataset})" if self.output.dataset else job

    def record(self, digest: str | None, inputs: Sequence[Snapshot] = (), rejected: int = 0) -> Record:
        """The lineage of a commit of the output."""
        version, read = self.declaration.code_version, list(inputs)
        return Record(
            digest=digest, settings=self.settings, inputs=read, code_version=version, rejected=rejected
        )

    def reads(self, table: Table) -> bool:
        return any(part.table is table for part in self.inputs)

    def is_current(self, tables: Tables) -> bool:
        """Whether this code version made the output from what the inputs hold now."""
        record = tables.record(self.output)
        if record is None or record.code_version != self.declaration.code_version:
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
