"""The training photos, in batches that never cut an album in two."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from storymine.rules.albums import whole_albums
from storymine.spark_jobs.runtime.descriptions import PHOTO


def training_words(text_transactions: DataFrame) -> DataFrame:
    return text_transactions.where(F.col("split") == "train").select(*PHOTO, "album_id", "words")


def map_albums(
    photos: DataFrame, make: Callable[[pa.RecordBatch, np.ndarray], pa.RecordBatch], schema: pa.Schema
) -> DataFrame:
    """Call `make` on the executors with each batch of whole albums, and with those albums' offsets."""
    return (
        photos.repartition(photos.sparkSession.sparkContext.defaultParallelism, "dataset", "album_id")
        .sortWithinPartitions("dataset", "album_id")
        .mapInArrow(lambda batches: (make(*x) for x in whole_albums(batches)), from_arrow_schema(schema))
    )
