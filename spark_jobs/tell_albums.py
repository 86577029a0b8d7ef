"""Spark job: write a story for each album of a table, of some folders or of a data set."""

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
from storymine.albums.album import MAX_ALBUM_PHOTOS, Photo, PhotoError
from storymine.conf.loading import load_settings
from storymine.pipeline.launch.arguments import script_parser
from storymine.pipeline.launch.events import reporting_faults
from storymine.schemas import SPLITS, TOLD_ALBUMS
from storymine.spark_jobs.runtime.albums import dataset_albums, folder_albums, holds_files, table_albums
from storymine.spark_jobs.runtime.gpu_tasks import map_with_network
from storymine.spark_jobs.runtime.session import spark_schema, start_spark
from storymine.spark_jobs.runtime.shipping import ShippedModel, ship, unpack
from storymine.store.tables import Part, Tables
from storymine.store.trained import storyteller_folder
from storymine.store.workspace import Workspace
from storymine.telling.bundle import Bundle
from storymine.telling.finding import found_storyteller
from storymine.telling.request import Request
from storymine.telling.serving.params import PARAMS, tell_options
from storymine.vision.photos import UnreadablePhoto, read_uri

# Each worker takes seconds to load the model, which is not worth it for only a few albums.
_MIN_ALBUMS_PER_TASK = 16
_TASKS_PER_CORE = 4
_FIRST_COLUMNS = 8  # those that every version of the table has
_OPTIONS = [
    name for name in PARAMS if name not in ("sentences", "previous", "redo")
]  # these are for one album


def tell_albums(albums: DataFrame, model: ShippedModel, model_uri: str, options: dict[str, Any]) -> DataFrame:
    """Return one row for each album, with its story or the reason why it has none. `options` go to `tell`."""

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            rows = [
                {**album, "model": model_uri, **_outcome(unpack(model), album["photos"] or [], options)}
                for album in batch.to_pylist()
            ]
            yield pa.RecordBatch.from_pylist(rows, TOLD_ALBUMS.schema)

    return map_with_network(albums, run, spark_schema(TOLD_ALBUMS))


def main(spark: SparkSession, arguments: argparse.Namespace) -> dict[str, Any]:
    """Replace the output table's rows in one commit, and count them."""
    workspace, output = Workspace(arguments.workspace), arguments.output
    options = tell_options({name: getattr(arguments, name) for name in _OPTIONS})
    wishes = Request.of(**options).wishes
    if arguments.dataset:
        albums = dataset_albums(spark, workspace.tables, arguments.dataset, arguments.split)
    elif arguments.folders:
        albums = folder_albums(spark, arguments.folders)
    else:
        albums = table_albums(spark, arguments.albums, arguments.id_column, arguments.photos_column)
    tables, part = _own_table(spark, output)
    # Every worker would load the starter's 5 GB, so it is never the default here.
    find = found_storyteller if arguments.model else storyteller_folder
    with find(workspace, arguments.model) as (folder, model_uri):
        Bundle.within(folder, model_uri).writer.refuse_unmet(wishes)
        model = ship(spark, folder)
    max_tasks = _TASKS_PER_CORE * spark.sparkContext.defaultParallelism
    tasks = max(1, min(max_tasks, math.ceil(albums.count() / _MIN_ALBUMS_PER_TASK)))
    tables.create(part)
    told = tell_albums(albums.repartition(tasks), model, model_uri, options)
    told.write.save(output, "delta", "overwrite", mergeSchema=True)
    tables.mark_current(part)
    counts = dict(map(tuple, spark.read.load(output, "delta").groupBy("reason").count().collect()))
    return {"path": output, "model": model_uri, "told": counts.pop(None, 0), "rejected": counts}


def parse(words: list[str] | None = None) -> argparse.Namespace:
    parser = script_parser(__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--albums", type=_absolute, help="a Delta or Parquet table")
    source.add_argument("--folders", type=Path, nargs="+", help="album folders, or folders of them")
    source.add_argument("--dataset", help="a data set of the workspace")
    parser.add_argument("--output", type=_absolute, required=True, help="the Delta table to write")
    parser.add_argument(
        "--model", help="starter, or a version, alias, URI or folder; default: champion, else the newest"
    )
    parser.add_argument("--id-column", default="album_id", help="the column of album ids in --albums")
    parser.add_argument("--photos-column", default="photos", help="the column of photos in --albums")
    parser.add_argument("--split", choices=SPLITS, help="only this split of --dataset")
    for name in _OPTIONS:
        kind, absent = PARAMS[name]
        how = (
            {"action": "append"}
            if absent == []
            else {"action": "store_true"}
            if kind == "boolean"
            else {"type": type(absent)}
        )
        flag = "--name" if name == "names" else f"--{name}"
        parser.add_argument(flag, dest=name, help="as for `storymine tell`", **how)
    arguments = parser.parse_args(words)
    if not arguments.dataset and arguments.split:
        parser.error("--split can only be used with --dataset")
    if arguments.albums and arguments.output.startswith(f"{arguments.albums}/"):
        parser.error("--output is inside the table of albums; name another folder")
    return arguments


def _outcome(
    storyteller: Storyteller, photos: str | list[str | bytes | None], options: dict[str, Any]
) -> dict[str, Any]:
    if not photos or (isinstance(photos, list) and len(photos) > MAX_ALBUM_PHOTOS):
        detail = f"An album has 1 to {MAX_ALBUM_PHOTOS:,} photos, not {len(photos):,}."
        return {"reason": "too_many_photos" if photos else "no_photos", "detail": detail}
    try:
        given = (
            photos
            if isinstance(photos, str)
            else [_photo(photo, number) for number, photo in enumerate(photos, 1)]
        )
        story = storyteller.tell(given, **options)  # type: ignore[arg-type]
    except InputError as error:
        return {
            "reason": "unreadable_photo" if isinstance(error, PhotoError) else "not_told",
            "detail": str(error),
        }
    per_photo = {"sentences": story.sentences, "concepts": story.concepts, "guesses": story.guesses}
    return story.as_json() | per_photo | {"told_photos": story.photos}


def _photo(photo: str | bytes | None, number: int) -> Photo:
    if photo is None:
        raise PhotoError(f"Photo {number}", "it has neither a URI nor contents")
    if isinstance(photo, bytes):
        return Photo.of(photo, number)
    if "://" not in photo and not Path(photo).is_dir():
        return Photo.of(photo)
    try:
        return Photo(photo, read_uri(photo))
    except UnreadablePhoto as error:
        raise PhotoError(photo, str(error).rstrip(".")) from None


def _own_table(spark: SparkSession, uri: str) -> tuple[Tables, Part]:
    """The table at `uri`, unless something other than this job's earlier output is there."""
    root, _, name = uri.rpartition("/")
    tables, part = Tables(root), Part(replace(TOLD_ALBUMS, name=name))
    if holds_files(spark, uri):
        table = tables.open(part) if holds_files(spark, f"{uri}/_delta_log") else None
        # All of storymine's tables carry a format version, so the columns must tell them apart.
        names = [field.name for field in table.schema().fields] if table else []
        if names[:_FIRST_COLUMNS] != TOLD_ALBUMS.schema.names[:_FIRST_COLUMNS]:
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
