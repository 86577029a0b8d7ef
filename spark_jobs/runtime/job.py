"""What every job shares: its arguments, table reads and writes, lineage and progress."""

import importlib
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import reduce

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from storymine.counts import counted
from storymine.pipeline.launch.arguments import plan_from, script_parser
from storymine.pipeline.launch.events import Event, emit, reporting_faults
from storymine.pipeline.plan import Plan
from storymine.pipeline.stage import Declaration, Stage, pin
from storymine.pipeline.targets import remember, stages_of
from storymine.schemas import Table
from storymine.spark_jobs.runtime.session import configured, load_part, spark_schema, start_spark
from storymine.store.lineage import Record, Snapshot, fingerprint
from storymine.store.tables import Part


class Job:
    """One running stage: its Spark session, its inputs at pinned versions, and its commits."""

    def __init__(self, spark: SparkSession, plan: Plan, stage: Stage) -> None:
        self.spark = spark
        self.plan = plan
        self.settings = plan.settings
        self.tables = plan.tables
        self.stage = stage
        self.note = ""
        """Shown beside the progress bar."""
        self.chunk = 0, 1
        """For a job that works in chunks: how many are done, and how many there are."""
        self.items: int | None = None
        """How many items the job's workers will report as finished."""
        self.pinned = pin(stage.inputs, self.tables)
        for part in (*stage.inputs, stage.output):
            self.tables.repair(part)

    def snapshots(self, table: Table) -> list[Snapshot]:
        return [snapshot for part, snapshot in self.pinned.items() if part.table is table]

    def read(self, table: Table) -> DataFrame:
        """The stage's inputs from one table, at the versions that its commits record."""
        frames = [self.load(part, seen.version) for part, seen in self.pinned.items() if part.table is table]
        return reduce(DataFrame.unionByName, frames)

    def load(self, part: Part, version: int | None = None) -> DataFrame:
        return load_part(self.spark, self.tables, part, version)

    def earlier(self) -> DataFrame:
        """The output's rows from an earlier run. There are none if another code version wrote them."""
        record = self.tables.record(self.stage.output)
        reusable = record is not None and record.code_version == self.stage.declaration.code_version
        return self.load(self.stage.output).where(F.lit(reusable))

    def write(self, rows: DataFrame) -> None:
        """Replace the stage's output in one commit, with a digest that lets unaffected stages be skipped."""
        rows = _conform(rows, self.stage.output.table).persist()
        contents = [name for name in rows.columns if name != "text_hash"]
        total = F.sum(F.xxhash64(*contents).cast("decimal(38,0)")).cast("string")
        count, checksum = rows.agg(F.count("*"), total).collect()[0]
        self.commit(self.stage.output, rows, self.record(fingerprint([count, checksum])))
        rows.unpersist()

    def record(self, digest: str | None, rejected: int = 0) -> Record:
        return self.stage.record(digest, list(self.pinned.values()), rejected)

    def commit(self, part: Part, rows: DataFrame, record: Record, append: bool = False, **equal: str) -> None:
        """Append rows, or replace the part's rows whose columns have the values `equal`."""
        writer = _conform(rows, part.table).write.format("delta").mode("append" if append else "overwrite")
        if not append and (predicate := part.predicate(**equal)):
            writer = writer.option("replaceWhere", predicate)
        with self.recording(part, record):
            writer.save(self.tables.uri(part))

    @contextmanager
    def recording(self, part: Part, record: Record) -> Iterator[None]:
        """Put `record` in the lineage of the commit that the block makes."""
        self.tables.create(part)
        note = self.tables.note(part, record)
        with configured(self.spark, {"spark.databricks.delta.commitInfo.userMetadata": note}):
            yield


def run_stages(plan: Plan, stages: Iterable[Stage]) -> None:
    """Run those of the stages that are stale when their turn comes, in one Spark application."""
    spark = start_spark(plan.settings)
    try:
        for stage in stages:
            if not stage.is_stale(plan.tables):
                emit(Event(kind="skipped", stage=stage.label))
                continue
            started = time.monotonic()
            job = Job(spark, plan, stage)
            with _reporting_progress(job):
                importlib.import_module(f"storymine.spark_jobs.{stage.declaration.job}").main(job)
            spark.catalog.clearCache()
            text = f"{counted(plan.tables.count(stage.output), 'row')} in {time.monotonic() - started:.0f} s"
            emit(Event(kind="done", stage=stage.label, text=text))
    finally:
        spark.stop()


def submit(*jobs: Declaration) -> None:
    """The entry point of a job that runs alone under `spark-submit`."""
    with reporting_faults():
        plan = plan_from(script_parser().parse_args())
        with plan.workspace.locked():
            planned = [stage for job in jobs for stage in stages_of(plan, job)]
            run_stages(plan, planned)
            remember(plan, *(stage.output for stage in planned))


def _conform(rows: DataFrame, table: Table) -> DataFrame:
    return rows.select(*(F.col(field.name).cast(field.dataType) for field in spark_schema(table)))


@contextmanager
def _reporting_progress(job: Job) -> Iterator[None]:
    tracker, label = job.spark.sparkContext.statusTracker(), job.stage.label
    finished = threading.Event()

    def watch() -> None:
        while not finished.wait(0.5):
            active = [info for info in map(tracker.getStageInfo, tracker.getActiveStageIds()) if info]
            completed = sum(info.numCompletedTasks for info in active)
            tasks, (done, chunks) = sum(info.numTasks for info in active), job.chunk
            completed, total = done * tasks + completed, chunks * tasks or None
            emit(
                Event(
                    kind="progress",
                    stage=label,
                    text=job.note,
                    completed=completed,
                    total=total,
                    items=job.items,
                )
            )

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()
