"""Spark job: write a story for each album of a table, or for each photo sequence of a data set."""

import argparse
import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from storymine import InputError, Storyteller
from storymine.conf.loading import load_settings
from storymine.pipeline.launch.arguments import script_parser
from storymine.pipeline.launch.events import reporting_faults
from storymine.schemas import MAX_PHOTOS, SPLITS, TOLD_ALBUMS
from storymine.spark_jobs.runtime.albums import dataset_albums, holds_files, table_albums
from storymine.spark_jobs.runtime.gpu_tasks import map_with_network
from storymine.spark_jobs.runtime.session import spark_schema, start_spark
from storymine.spark_jobs.runtime.shipping import ShippedModel, ship, unpack
from storymine.store.tables import Part, Tables
from storymine.store.trained import storyteller_folder
from storymine.store.workspace import Workspace
from storymine.telling.finding import found_storyteller
from storymine.vision.photos import UnreadablePhoto, read_uri

# Each worker takes seconds to load the model, which is not worth it for only a few albums.
_MIN_ALBUMS_PER_TASK = 16
_TASKS_PER_CORE = 4


def tell_albums(albums: DataFrame, model: ShippedModel, model_uri: str) -> DataFrame:
    """Return one row for each album, with its story or the reason why it has none."""

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            rows = [
                {**album, "model": model_uri, **_outcome(unpack(model), album["photos"] or [])}
                for album in batch.to_pylist()
            ]
            yield pa.RecordBatch.from_pylist(rows, TOLD_ALBUMS.schema)

    return map_with_network(albums, run, spark_schema(TOLD_ALBUMS))


def main(spark: SparkSession, arguments: argparse.Namespace) -> dict[str, Any]:
    """Replace the output table's rows in one commit, and count them."""
    workspace, output = Workspace(arguments.workspace), arguments.output
    if arguments.dataset:
        albums = dataset_albums(spark, workspace.tables, arguments.dataset, arguments.split)
    else:
        albums = table_albums(spark, arguments.albums, arguments.id_column, arguments.photos_column)
    tables, part = _own_table(spark, output)
    # Every worker would load the starter's 5 GB, so it is never the default here.
    find = found_storyteller if arguments.model else storyteller_folder
    with find(workspace, arguments.model) as (folder, model_uri):
        model = ship(spark, folder)
    max_tasks = _TASKS_PER_CORE * spark.sparkContext.defaultParallelism
    tasks = max(1, min(max_tasks, math.ceil(albums.count() / _MIN_ALBUMS_PER_TASK)))
    tables.create(part)
    tell_albums(albums.repartition(tasks), model, model_uri).write.save(output, "delta", "overwrite")
    counts = dict(map(tuple, spark.read.load(output, "delta").groupBy("reason").count().collect()))
    return {"path": output, "model": model_uri, "told": counts.pop(None, 0), "rejected": counts}


def parse(words: list[str] | None = None) -> argparse.Namespace:
    parser = script_parser(__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--albums", type=_absolute, help="a Delta or Parquet table")
    source.add_argument("--dataset", help="a data set of the workspace")
    parser.add_argument("--output", type=_absolute, required=True, help="the Delta table to write")
    parser.add_argument(
        "--model", help="starter, or a version, alias, URI or folder; default: champion, else the newest"
    )
    parser.add_argument("--id-column", default="album_id", help="the column of album ids in --albums")
    parser.add_argument("--photos-column", default="photos", help="the column of photos in --albums")
    parser.add_argument("--split", choices=SPLITS, help="only this split of --dataset")
    arguments = parser.parse_args(words)
    if arguments.albums and arguments.split:
        parser.error("--split can only be used with --dataset")
    if arguments.albums and arguments.output.startswith(f"{arguments.albums}/"):
        parser.error("--output is inside the table of albums; name another folder")
    return arguments


def _outcome(storyteller: Storyteller, photos: list[str | bytes | None]) -> dict[str, Any]:
    if not 1 <= len(photos) <= MAX_PHOTOS:
        detail = f"A story has 1 to {MAX_PHOTOS} photos, not {len(photos)}."
        return {"reason": "too_many_photos" if photos else "no_photos", "detail": detail}
    try:
        story = storyteller.tell([_contents(photo, number) for number, photo in enumerate(photos, 1)])
    except InputError as error:
        return {"reason": "unreadable_photo", "detail": str(error)}
    return {"story": story.text, "sentences": story.sentences, "concepts": story.concepts}


def _contents(photo: str | bytes | None, number: int) -> bytes:
    if photo is None:
        raise InputError(f"Photo {number} has neither a URI nor contents.")
    try:
        return read_uri(photo) if isinstance(photo, str) else photo
    except UnreadablePhoto as error:
        raise InputError(f"Photo {number} cannot be read: {error}") from None


def _own_table(spark: SparkSession, uri: str) -> tuple[Tables, Part]:
    """The table at `uri`, unless something other than this job's earlier output is there."""
    root, _, name = uri.rpartition("/")
    tables, part = Tables(root), Part(replace(TOLD_ALBUMS, name=name))
    if holds_files(spark, uri):
        table = tables.open(part) if holds_files(spark, f"{uri}/_delta_log") else None
        # All of storymine's tables carry a format version, so the columns must tell them apart.
        if table is None or [field.name for field in table.schema().fields] != TOLD_ALBUMS.schema.names:
            raise InputError(f"{uri} holds something that this job did not write. Name another --output.")
    return tables, part


def _absolute(uri: str) -> str:
    # `Workspace` expands `~` and resolves the path.
    return uri.rstrip("/") if "://" in uri else str(Workspace(Path(uri)).folder)


if __name__ == "__main__":
    with reporting_faults():
        given = parse()
        with start_spark(load_settings(given.config, given.overrides)) as session:
            print(json.dumps(main(session, given)))
