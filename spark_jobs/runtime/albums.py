"""Albums to tell: rows of `album_id`, `photo_ids`, and `photos`, which are URIs, bytes or a folder."""

from collections.abc import Sequence
from pathlib import Path

from py4j.protocol import Py4JJavaError
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from storymine.albums.folders import album_folders
from storymine.errors import InputError
from storymine.schemas import PHOTOS, STORIES
from storymine.spark_jobs.runtime.session import load_part
from storymine.store.tables import Part, Tables

_URIS, _CONTENTS, _FOLDER = "array<string>", "array<binary>", "string"


def table_albums(spark: SparkSession, uri: str, id_column: str, photos_column: str) -> DataFrame:
    """The rows of a user's Delta or Parquet table. A photo's id is its URI, if it has one."""
    if not holds_files(spark, uri):
        raise InputError(f"There is no table at {uri}. Check --albums.")
    try:
        rows = spark.read.load(uri, "delta" if holds_files(spark, f"{uri}/_delta_log") else "parquet")
    except (AnalysisException, Py4JJavaError):
        raise InputError(f"{uri} cannot be read as a Delta or Parquet table.") from None
    types = dict(rows.dtypes)
    for column, option in ((id_column, "--id-column"), (photos_column, "--photos-column")):
        if column not in types:
            raise InputError(f"{uri} has no column {column!r}. Give {option} one of: {', '.join(types)}.")
    if (kind := types[photos_column]) not in (_URIS, _CONTENTS, _FOLDER):
        raise InputError(
            f"{photos_column!r} is {kind}, but must be {_URIS} of URIs, {_CONTENTS}, or a folder's path."
        )
    if kind == _CONTENTS:
        # A row can hold a hundred megabytes, and a batch of them must fit in memory.
        spark.conf.set("spark.sql.parquet.columnarReaderBatchSize", 4)
    album_id, photos = (F.col(f"`{name.replace('`', '``')}`") for name in (id_column, photos_column))
    return rows.select(
        album_id.cast("string").alias("album_id"),
        (photos if kind == _URIS else F.lit(None).cast(_URIS)).alias("photo_ids"),
        photos.alias("photos"),
    )


def folder_albums(spark: SparkSession, folders: Sequence[Path]) -> DataFrame:
    """The albums in or under some folders, which executors must have at the same paths."""
    paths = sorted(
        {str(album.resolve()) for folder in folders for album in album_folders(folder.expanduser())}
    )
    return spark.createDataFrame(
        [(path, None, path) for path in paths], f"album_id string, photo_ids {_URIS}, photos string"
    )


def dataset_albums(spark: SparkSession, tables: Tables, dataset: str, split: str | None) -> DataFrame:
    """Each photo sequence of a data set once, however many stories people wrote for it."""
    stories, photos = (load_part(spark, tables, Part(table, dataset)) for table in (STORIES, PHOTOS))
    if split:
        stories = stories.where(F.col("split") == split)
    if stories.isEmpty():
        raise InputError(
            f"The workspace has no {f'{split} ' if split else ''}stories in a data set {dataset!r}. "
            "`storymine status` lists its data sets."
        )
    places = (
        stories.select("album_id", "photo_ids")
        .distinct()
        .select("*", F.posexplode("photo_ids").alias("place", "photo_id"))
        .join(photos.select("photo_id", "uri"), "photo_id", "left")
    )
    in_order = F.array_sort(F.collect_list(F.struct("place", "uri")))
    return places.groupBy("album_id", "photo_ids").agg(in_order["uri"].alias("photos"))


def holds_files(spark: SparkSession, uri: str) -> bool:
    """Whether `uri` is a file or a folder that is not empty, on any file system that Spark can open."""
    path = spark._jvm.org.apache.hadoop.fs.Path(uri)  # type: ignore[union-attr]
    try:
        filesystem = path.getFileSystem(spark._jsc.hadoopConfiguration())
        return bool(filesystem.exists(path) and filesystem.listStatusIterator(path).hasNext())
    except Py4JJavaError as error:
        raise InputError(f"Spark cannot open {uri}: {error.java_exception.getMessage()}") from None
