"""Running a network over the new and changed photos, with one Delta commit for each chunk."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import Any

import pyarrow as pa
from delta.tables import DeltaTable
from PIL import Image
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from storymine.counts import counted
from storymine.pipeline.launch.events import report_finished
from storymine.schemas import REJECTS, STORIES, Table
from storymine.spark_jobs.runtime.gpu_tasks import map_with_network
from storymine.spark_jobs.runtime.job import Job
from storymine.store.lineage import Record, fingerprint
from storymine.store.tables import Part
from storymine.vision.photos import UnreadablePhoto, content_hash, open_photo, open_uri

IDENTITY = ["dataset", "photo_id", "content_hash"]
_PHOTOS_PER_TASK, _CORES_PER_CHUNK = 256, 32

Row = dict[str, Any]


def map_photos(
    photos: DataFrame,
    table: Table,
    batch_size: int,
    prepare: Callable[[Image.Image, Row], Any],
    compute: Callable[[list[Any]], list[Row]],
    least_side: int | None = None,
) -> DataFrame:
    """Return one row of `table` for each photo, with an `error` column that is set if it is unreadable.

    `prepare` shrinks one decoded photo, so that a batch never holds many at full size. `compute` returns the
    table's own columns for a batch of prepared photos. `least_side` is passed to `open_photo`.
    """
    schema = table.schema.append(pa.field("error", pa.string()))

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for start in range(0, len(batch), batch_size):
                rows, prepared = batch.slice(start, batch_size).to_pylist(), []
                for row in rows:
                    try:
                        prepared.append(prepare(_open(row, least_side), row))
                    except UnreadablePhoto as error:
                        row["error"] = f"{row['uri']}: {error}"
                readable = [row for row in rows if "error" not in row]
                for row, columns in zip(readable, compute(prepared) if prepared else [], strict=True):
                    row.update(columns)
                report_finished(len(rows))
                yield pa.RecordBatch.from_pylist(rows, schema)

    return map_with_network(photos, run, from_arrow_schema(schema))


def update_photos(job: Job, photos: DataFrame, transform: Callable[[DataFrame], DataFrame]) -> None:
    """Bring the stage's output in line with `photos`. `transform` is built on `map_photos`."""
    output = job.stage.output
    pending = photos
    if job.tables.count(output):
        kept = job.earlier().select(*IDENTITY).join(photos, IDENTITY, "left_semi")
        _delete(job, job.load(output).select(*IDENTITY).join(kept, IDENTITY, "left_anti"))
        pending = photos.join(kept, IDENTITY, "left_anti")
    # Photos are sorted by id, so that a resumed job makes the same batches, and so the same floating-point
    # results.
    pending = pending.withColumn("place", F.row_number().over(Window.orderBy("photo_id")) - 1).persist()
    count, cores = pending.count(), job.spark.sparkContext.defaultParallelism
    # Each core writes a file for each chunk, and on a large cluster those would hold only a few photos.
    size = job.settings.features.chunk_size * math.ceil(cores / _CORES_PER_CHUNK)
    chunks = max(1, math.ceil(count / size))

    failures, job.items = [], count
    for chunk in range(chunks):
        job.note, job.chunk = f"{counted(count, 'photo')}, chunk {chunk + 1} of {chunks}", (chunk, chunks)
        tasks = cores * max(1, math.ceil(min(size, count - chunk * size) / _PHOTOS_PER_TASK / cores))
        # With a range, Spark skips the cached batches that lie outside it.
        own = pending.where(F.col("place").between(chunk * size, (chunk + 1) * size - 1))
        own = own.repartitionById(tasks, F.col("place") % size).sortWithinPartitions("place")
        rows = transform(own.drop("place")).persist()
        failed = rows.where(F.col("error").isNotNull()).select("dataset", "photo_id", "error")
        # Failures are collected on the driver, where they outlive both the chunk's cache and any executor.
        if len(kept := failed.toArrow()):
            failures.append(job.spark.createDataFrame(kept))
        record = _finish(job, failures) if chunk == chunks - 1 else job.record(None)
        job.commit(output, rows.where(F.col("error").isNull()), record, append=True)
        rows.unpersist()


def _open(row: Row, least_side: int | None) -> Image.Image:
    with open_uri(row["uri"]) as file:
        if content_hash(file) != row["content_hash"]:
            raise UnreadablePhoto("it has changed since it was ingested")
        return open_photo(file, least_side)


def _delete(job: Job, outdated: DataFrame) -> None:
    if outdated.isEmpty():
        return
    output = job.stage.output
    same = "kept.dataset = outdated.dataset AND kept.photo_id = outdated.photo_id"
    with job.recording(output, job.record(None)):
        table = DeltaTable.forPath(job.spark, job.tables.uri(output)).alias("kept")
        table.merge(outdated.alias("outdated"), same).whenMatchedDelete().execute()


def _finish(job: Job, failures: list[DataFrame]) -> Record:
    """Write the failed photos and their stories to `rejects`, and return the finished part's record."""
    name, dataset = job.stage.declaration.job, job.stage.output.dataset
    rejects = Part(REJECTS, dataset)
    count, checksum = 0, None
    if failures:
        failed = reduce(DataFrame.unionByName, failures)
        count, checksum = failed.agg(F.count("*"), F.bit_xor(F.xxhash64("photo_id"))).collect()[0]
        stories = job.load(Part(STORIES, dataset))
        stories = stories.select("story_id", F.explode("photo_ids").alias("photo_id"))
        lost = stories.join(failed, "photo_id").groupBy("dataset", "story_id").agg(F.min("error"))
        rows = failed.withColumn("reason", F.lit("unreadable_photo"))
        rows = rows.union(lost.withColumn("reason", F.lit("story_lost_photo")))
        rows = rows.toDF("dataset", "key", "detail", "reason").withColumn("stage", F.lit(name))
        job.commit(rejects, rows, job.record(fingerprint(checksum)), stage=name)
    elif name in job.tables.read(rejects, ["stage"])["stage"].to_pylist():
        job.tables.write(rejects, REJECTS.schema.empty_table(), job.record(fingerprint(None)), stage=name)
    # The rows follow from the inputs, so their digest needs no pass over gigabytes of vectors.
    inputs, version = [seen.digest for seen in job.pinned.values()], job.stage.declaration.code_version
    return job.record(fingerprint([job.stage.settings, version, inputs, checksum]), count)
