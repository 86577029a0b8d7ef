"""Starting Spark with Delta, and reading and mapping our tables as DataFrames."""

import os
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
from deltalake import DeltaTable
from pyspark import SparkConf, SparkContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from storymine.conf.settings import Settings
from storymine.conf.spark_properties import spark_properties
from storymine.errors import InputError
from storymine.hardware.device import leave_gpus_to_workers
from storymine.pipeline.launch.spark_submit import submit_environment, submit_options
from storymine.schemas import Table
from storymine.store.downloads.resources import DELTA_PACKAGE
from storymine.store.tables import Part, Tables

# Spark lists more paths than this in a job of its own, and takes other characters for patterns or escapes.
_FEW_FILES, _PLAIN_PATH = 32, re.compile(r"/[\w/.=-]+", re.ASCII)


def start_spark(settings: Settings) -> SparkSession:
    """Join the JVM that `spark-submit` started or, under plain Python, start one the same way."""
    with TemporaryDirectory(prefix="storymine-") as folder:
        if "PYSPARK_GATEWAY_PORT" not in os.environ:
            os.environ.update(submit_environment(settings.spark))
            options = submit_options(settings.spark, Path(folder))
            os.environ["PYSPARK_SUBMIT_ARGS"] = shlex.join([*options, "pyspark-shell"])
        # Only once the JVM is attached does SparkConf show what was given to spark-submit.
        SparkContext._ensure_initialized()
    leave_gpus_to_workers()
    conf = SparkConf()
    for name, value in spark_properties(settings.spark, conf.get("spark.master") or "local").items():
        conf.setIfMissing(name, value)
    spark = SparkSession.builder.appName("storymine").config(conf=conf).getOrCreate()
    loader = spark.sparkContext._gateway.jvm.Thread.currentThread().getContextClassLoader()  # type: ignore[union-attr]
    if loader.getResource("io/delta/sql/DeltaSparkSessionExtension.class") is None:
        raise InputError(f"Spark lacks the Delta jar. Pass `--packages {DELTA_PACKAGE}` to spark-submit.")
    return spark


@contextmanager
def configured(spark: SparkSession, properties: Mapping[str, str]) -> Iterator[None]:
    """Set SQL properties for the queries that the block runs."""
    before = {name: spark.conf.get(name, None) for name in properties}
    for name, value in properties.items():
        spark.conf.set(name, value)
    try:
        yield
    finally:
        for name, earlier in before.items():
            spark.conf.unset(name) if earlier is None else spark.conf.set(name, earlier)


def spark_schema(table: Table) -> StructType:
    return from_arrow_schema(table.schema)


def load_part(spark: SparkSession, tables: Tables, part: Part, version: int | None = None) -> DataFrame:
    """Read a part at `version`, by default the current one. A table that does not exist has no rows."""
    if (table := tables.open(part, version)) is None:
        return spark.createDataFrame([], spark_schema(part.table))
    if files := _few_plain_files(table, part):
        rows = spark.read.schema(spark_schema(part.table)).parquet(*files)
        return rows.withColumn("dataset", F.lit(part.dataset)) if part.dataset else rows
    # The version is always fixed, because the frame is lazy, and a job may write to this very table.
    reader = spark.read.format("delta").option("versionAsOf", table.version())
    return reader.load(tables.uri(part)).where(part.predicate() or "true")


def _few_plain_files(table: DeltaTable, part: Part) -> list[str]:
    """The Parquet files of a small local part, or none. Delta's reader runs four queries to list them."""
    # From reader version 2 on, files may have renamed columns or deleted rows.
    if table.protocol().min_reader_version > 1 or part.table.by_dataset != bool(part.dataset):
        return []
    files = table.file_uris(file_pruning_predicate=part.predicate())
    return files if len(files) <= _FEW_FILES and all(map(_PLAIN_PATH.fullmatch, files)) else []


def map_batches(rows: DataFrame, make: Callable[[pa.RecordBatch], pa.RecordBatch], table: Table) -> DataFrame:
    """Turn each Arrow batch that is not empty into a batch of `table`'s rows, on the executors."""
    return rows.mapInArrow(lambda batches: (make(x) for x in batches if len(x)), spark_schema(table))
