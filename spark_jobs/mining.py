"""The counting that the `mine_rules` and `rule_candidates` jobs share."""

from collections.abc import Callable
from math import ceil

import pyarrow as pa
from pyspark.ml.fpm import FPGrowth
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import IntegerType, StructField, StructType

from conf.settings import Rules
from schemas import RULES
from spark_jobs.session import spark_schema
from storymine.errors import InputError
from storymine.rules.counting import WORD_COUNTS, count_words
from storymine.rules.routes import Routes

# Below the first, a task costs more to start than to run. The second bounds a Python worker's memory.
_MIN_TASK_PHOTOS, _MAX_TASK_PHOTOS = 10_000, 200_000


def mine(
    image_transactions: DataFrame,
    text_transactions: DataFrame,
    settings: Rules,
    near_misses: bool,
    task_photos: int | None = None,
) -> DataFrame:
    """The rules of the training split and, with `near_misses`, those that could hold without one album.

    A channel with more than `task_photos` photos is split across tasks; by default that suits the data's
    size. The training transactions stay cached, because the result is lazy.
    """
    spark = image_transactions.sparkSession
    cores = spark.sparkContext.defaultParallelism
    transactions = _training_transactions(image_transactions, text_transactions).persist()
    photos, frequent = _count_channels(transactions, settings.min_count)
    if not photos:
        raise InputError(
            "There are no training transactions to mine: no photo has both channels and words in the train "
            "split. Check that the data has a train split, and that its photo ids match the features'."
        )
    if not frequent:
        return spark.createDataFrame([], spark_schema(RULES))

    even_share = ceil(sum(frequent.values()) / cores)
    routes = Routes(frequent, task_photos or min(max(even_share, _MIN_TASK_PHOTOS), _MAX_TASK_PHOTOS))
    partitions = max(cores, ceil(photos / _MIN_TASK_PHOTOS))
    transactions = transactions.coalesce(partitions)
    # FPGrowth rounds minSupport × photos up, so half a photo less absorbs the division's error.
    growth = FPGrowth(
        itemsCol="channels", minSupport=(settings.min_count - 0.5) / photos, numPartitions=partitions
    )
    itemsets = growth.fit(transactions).freqItemsets.select(
        F.col("items").alias("antecedent"), F.col("freq").alias("antecedent_count")
    )

    def count(key: tuple[pa.Scalar, ...], itemsets: pa.Table, transactions: pa.Table) -> pa.Table:
        return count_words(key[0].as_py(), itemsets, transactions, routes, settings, near_misses)

    counts = (
        _routed(itemsets, routes.send_itemsets, routes.tasks)
        .groupBy("task")
        .cogroup(_routed(transactions, routes.send_transactions, routes.tasks).groupBy("task"))
        .applyInArrow(count, from_arrow_schema(WORD_COUNTS))
    )
    if routes.has_hot_channel:
        counts = _sum_shards(counts, settings, near_misses)
    return counts.withColumn("confidence", F.col("count") / F.col("antecedent_count")).select(
        *RULES.schema.names
    )


def _training_transactions(image_transactions: DataFrame, text_transactions: DataFrame) -> DataFrame:
    # Albums whose hashes collide count as one larger album, which can only add candidates.
    album = F.xxhash64("dataset", "album_id").alias("album")
    training = text_transactions.where(F.col("split") == "train")
    return training.join(image_transactions, ["dataset", "photo_id"]).select(album, "channels", "words")


def _count_channels(transactions: DataFrame, min_count: int) -> tuple[int, dict[int, int]]:
    """The number of photos, and of photos with each frequent channel, from one pass."""
    every_photo = -1
    channel = F.explode(F.array_append("channels", every_photo)).alias("channel")
    counts = {row[0]: row[1] for row in transactions.select(channel).groupBy("channel").count().collect()}
    photos = counts.pop(every_photo, 0)
    return photos, {channel: count for channel, count in counts.items() if count >= min_count}


def _routed(rows: DataFrame, send: Callable[[pa.RecordBatch], pa.RecordBatch], tasks: int) -> DataFrame:
    schema = StructType([*rows.schema, StructField("task", IntegerType())])
    # Hashing a few task numbers would pile some on one partition and leave others empty.
    return rows.mapInArrow(lambda batches: map(send, batches), schema).repartitionById(tasks, "task")


def _sum_shards(counts: DataFrame, settings: Rules, near_misses: bool) -> DataFrame:
    """Add up the shards' counts, and only then apply the thresholds. Rows of whole tasks pass unchanged."""
    support = F.col("antecedent_count")
    if near_misses:
        counts = counts.withColumn(
            "largest_album", F.max("largest_album").over(Window.partitionBy("antecedent"))
        )
        support = F.greatest(support - F.col("largest_album"), F.lit(1))
    return (
        counts.where(F.col("word").isNotNull())
        .groupBy("antecedent", "word", "antecedent_count", support.alias("support"))
        .agg(F.sum("count").alias("count"))
        .where(F.col("count") >= settings.min_count)
        .where(F.col("count") / F.col("support") >= settings.min_confidence)
    )
