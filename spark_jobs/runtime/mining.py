"""The counting that the `mine_rules` and `rule_candidates` jobs share (VSCMR, section 3.1.2)."""

from collections.abc import Iterable, Iterator
from functools import cache, partial, reduce
from math import ceil

import pyarrow as pa
from pyspark.ml.fpm import FPGrowth
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from storymine.conf.settings import Rules
from storymine.counts import counted
from storymine.pipeline.launch.events import Event, emit
from storymine.rules.mining.counting import count_words
from storymine.rules.mining.enumeration import enumerate_rules
from storymine.rules.mining.explosion import may_exceed, refuse_explosion, with_engine
from storymine.rules.mining.parcels import PARCELS, Photos, pack, unpack
from storymine.rules.mining.routes import Routes
from storymine.rules.mining.tally import WORD_COUNTS, Bounds
from storymine.schemas import RULES
from storymine.spark_jobs.runtime.session import spark_schema
from storymine.spark_jobs.runtime.training_transactions import TrainingTransactions

# A task below the minimum costs more to start than to run. The others bound a Python worker's memory.
_MIN_TASK_PHOTOS, _AMPLE_TASK_PHOTOS, _MAX_TASK_PHOTOS = 10_000, 1_000_000, 5_000_000
# Only a channel in more than this share of the photos is split, as its shards must report every count.
_HOT_SHARE = 1 / 20
_TASKS_PER_PARTITION = 8
_SENT = PARCELS.append(pa.field("task", pa.int32()))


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
    training = TrainingTransactions(image_transactions, text_transactions, settings.min_count)
    if not training.channels or not training.words:
        return spark.createDataFrame([], spark_schema(RULES))
    cores = spark.sparkContext.defaultParallelism
    task_photos = task_photos or photos_per_task(training.photos, sum(training.channels.values()), cores)
    routes = Routes(training.channels, training.words, task_photos)
    sample = cache(partial(training.sample, routes))
    settings = with_engine(settings, training.lengths, sample)
    if may_exceed(settings.max_itemsets, training.lengths, settings.min_count):
        refuse_explosion(sample(), settings)
    emit(
        Event(kind="note", text=f"mining {counted(training.photos, 'photo')}, rules.engine={settings.engine}")
    )

    itemsets = _frequent_itemsets(training, settings, cores) if settings.engine == "fpgrowth" else None
    counts = []
    for tasks, shard in ((routes.whole, False), (routes.shards, True)):
        if tasks:
            found = _count(training.parcels, itemsets, routes, tasks, Bounds.of(settings, near_misses, shard))
            counts.append(_sum_shards(found, settings) if shard else found.drop("largest_album"))
    confidence = F.col("count") / F.col("antecedent_count")
    rules = reduce(DataFrame.unionByName, counts).withColumn("confidence", confidence)
    return rules.select(*RULES.schema.names)


def photos_per_task(photos: int, occurrences: int, cores: int) -> int:
    """Choose a task's size. `occurrences` counts each photo once for each of its frequent channels.

    A photo is copied to each task that owns one of its channels, so the fewer tasks the better.
    """
    for_each_core = ceil(occurrences / cores)
    if photos > _AMPLE_TASK_PHOTOS:  # up to there, no task can get more distinct photos than that
        for_each_core = min(for_each_core, _AMPLE_TASK_PHOTOS)
    return min(max(for_each_core, ceil(photos * _HOT_SHARE), _MIN_TASK_PHOTOS), _MAX_TASK_PHOTOS)


def _frequent_itemsets(training: TrainingTransactions, settings: Rules, cores: int) -> DataFrame:
    # FPGrowth rounds minSupport × photos up, so half a photo less absorbs the division's error.
    growth = FPGrowth(
        itemsCol="channels",
        minSupport=(settings.min_count - 0.5) / training.photos,
        numPartitions=max(cores, ceil(training.photos / _MIN_TASK_PHOTOS)),
    )
    model = growth.fit(training.channel_lists().persist())
    itemsets = model.freqItemsets.select(F.col("items").alias("antecedent"))
    return itemsets.where(F.size("antecedent") <= settings.max_length) if settings.max_length else itemsets


def _count(
    parcels: DataFrame, itemsets: DataFrame | None, routes: Routes, tasks: range, bounds: Bounds
) -> DataFrame:
    """Return the `WORD_COUNTS` rows of some tasks. Without `itemsets`, each task enumerates its own."""

    def send_photos(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for transactions in unpack(batches):
            sent = {task: pack(rows) for task, rows in routes.send_transactions(transactions, tasks)}
            yield pa.record_batch([list(sent.values()), list(sent)], _SENT)

    def send_itemsets(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return (routes.send_itemsets(batch, tasks) for batch in batches)

    def received(sent: pa.Table) -> Photos:
        rows = pa.Table.from_batches(unpack(sent.to_batches()))
        return Photos.of(rows.sort_by("album") if bounds.near_misses else rows)

    def find(key: tuple[pa.Scalar, ...], sent: pa.Table) -> pa.Table:
        return enumerate_rules(received(sent), routes.owned(key[0].as_py()), routes, bounds)

    def count(sent: pa.Table, own: pa.Table) -> pa.Table:
        if not len(sent):  # a shard may get none of a few large albums
            return WORD_COUNTS.empty_table()
        return count_words(received(sent), own["antecedent"], routes, bounds)

    # Hashing a few task numbers would pile some on one partition and leave others empty. Several tasks share
    # a partition, as Python gets them one at a time, and each partition costs its worker a start.
    cores = parcels.sparkSession.sparkContext.defaultParallelism
    partitions = min(len(tasks), cores * ceil(len(tasks) / cores / _TASKS_PER_PARTITION))
    photos = parcels.mapInArrow(send_photos, from_arrow_schema(_SENT)).repartitionById(partitions, "task")
    if itemsets is None:
        return photos.groupBy("task").applyInArrow(find, from_arrow_schema(WORD_COUNTS))
    routed = itemsets.mapInArrow(send_itemsets, "antecedent array<int>, task int")
    by_task = routed.repartitionById(partitions, "task").groupBy("task")
    return photos.groupBy("task").cogroup(by_task).applyInArrow(count, from_arrow_schema(WORD_COUNTS))


def _sum_shards(counts: DataFrame, settings: Rules) -> DataFrame:
    """Add up the shards' counts, and only then apply the thresholds."""
    antecedent = Window.partitionBy("antecedent")
    photos = F.sum(F.when(F.col("word").isNull(), F.col("antecedent_count"))).over(antecedent)
    support = F.greatest(photos - F.max("largest_album").over(antecedent), F.lit(1))
    sums = (F.sum(name).alias(name) for name in ("count", "antecedent_count"))
    return (
        counts.groupBy("antecedent", "word")
        .agg(*sums, F.max("largest_album").alias("largest_album"))
        .select("antecedent", "word", "count", photos.alias("antecedent_count"), support.alias("support"))
        .where(F.col("count") >= settings.min_count)
        .where(F.col("count") / F.col("support") >= settings.min_confidence)
        .drop("support")
    )
