"""Starting Spark with Delta, and Spark's view of our schemas."""

import os
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from storymine.conf.settings import Settings
from storymine.conf.spark_properties import spark_properties
from storymine.errors import InputError
from storymine.hardware.device import leave_gpus_to_workers
from storymine.pipeline.launch.spark_submit import submit_environment, submit_options
from storymine.schemas import Table
from storymine.store.downloads.resources import DELTA_PACKAGE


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
