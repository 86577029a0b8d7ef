"""Time `mine_rules` against FPGrowth on the joined transactions, in one Spark application.

Usage: python benchmarks/mining.py TRANSACTIONS.jsonl
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc
from figures import require, row
from pyspark.ml.fpm import FPGrowth, FPGrowthModel
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from storymine.conf.settings import Rules, Settings
from storymine.errors import InputError
from storymine.readers.transactions import read_transactions
from storymine.schemas import RULES
from storymine.spark_jobs.mine_rules import mine_rules
from storymine.spark_jobs.runtime.session import start_spark

Miner = Callable[[DataFrame, DataFrame, Rules], DataFrame]

WARM_UP_PHOTOS = 300


def fit_joined(
    image_transactions: DataFrame, text_transactions: DataFrame, settings: Rules
) -> tuple[FPGrowthModel, DataFrame, int]:
    """The paper's way, on channels and words together: the model, the words' items and the photo count.

    Items are integers, with the words below zero.
    """
    cores = image_transactions.sparkSession.sparkContext.defaultParallelism
    photo = ["dataset", "photo_id"]
    training = text_transactions.where("split = 'train'").join(image_transactions, photo)
    words = training.select(*photo, F.explode("words").alias("word"))
    vocabulary = (
        words.select("word").distinct().withColumn("id", -F.row_number().over(Window.orderBy("word")))
    )
    ids = words.join(vocabulary.cache(), "word").groupBy(*photo).agg(F.collect_list("id").alias("ids"))
    items = F.concat("channels", F.coalesce("ids", F.array().cast("array<int>"))).alias("items")
    transactions = training.join(ids, photo, "left").select(items).repartition(cores).cache()

    photos = transactions.count()
    growth = FPGrowth(
        minSupport=(settings.min_count - 0.5) / photos,
        minConfidence=settings.min_confidence,
        numPartitions=4 * cores,
    )
    return growth.fit(transactions), vocabulary, photos


def joined_association_rules(images: DataFrame, texts: DataFrame, settings: Rules) -> DataFrame:
    """As the paper and Spark's guide have it: derive the rules, and keep those from channels to a word."""
    model, vocabulary, photos = fit_joined(images, texts, settings)
    count = F.round(F.col("support") * photos).cast("long")
    return (
        model.associationRules.withColumn("id", F.col("consequent")[0])
        .where((F.array_min("antecedent") >= 0) & (F.col("id") < 0))
        .withColumns({"antecedent": F.sort_array("antecedent"), "count": count})
        .withColumn("antecedent_count", F.round(F.col("count") / F.col("confidence")).cast("long"))
        .join(vocabulary, "id")
        .select(*RULES.schema.names)
    )


def joined_filtered_itemsets(images: DataFrame, texts: DataFrame, settings: Rules) -> DataFrame:
    """A tuned peer: it skips `associationRules`, and joins only the itemsets with at most one word."""
    model, vocabulary, _ = fit_joined(images, texts, settings)
    itemsets = (
        model.freqItemsets.withColumn("ids", F.filter("items", lambda item: item < 0))
        .where(F.size("ids") <= 1)
        .select(F.sort_array(F.filter("items", lambda item: item >= 0)).alias("antecedent"), "ids", "freq")
        .cache()
    )
    antecedents = itemsets.where(F.size("ids") == 0).select(
        "antecedent", F.col("freq").alias("antecedent_count")
    )
    return (
        itemsets.select("antecedent", F.explode("ids").alias("id"), F.col("freq").alias("count"))
        .join(antecedents, "antecedent")
        .withColumn("confidence", F.col("count") / F.col("antecedent_count"))
        .where(F.col("confidence") >= settings.min_confidence)
        .join(vocabulary, "id")
        .select(*RULES.schema.names)
    )


PEERS = {
    "FPGrowth on the joined transactions": joined_association_rules,
    "The same, tuned to join only itemsets with at most one word": joined_filtered_itemsets,
}


def stored(spark: SparkSession, table: pa.Table, path: Path) -> DataFrame:
    spark.createDataFrame(table).write.parquet(str(path))
    return spark.read.parquet(str(path))


def timed(miner: Miner, engine: str, images: DataFrame, texts: DataFrame) -> tuple[float, list[tuple]]:
    """Seconds from Parquet files to rules in the driver's memory, and the rules, sorted."""
    images.sparkSession.catalog.clearCache()
    started = time.perf_counter()
    rules = miner(images, texts, Rules(engine=engine)).toArrow()
    seconds = time.perf_counter() - started
    return seconds, sorted(tuple(rule.values()) for rule in rules.to_pylist())


def compare(path: Path) -> None:
    images, texts = read_transactions(path, "benchmark")
    spark = start_spark(Settings())
    with TemporaryDirectory() as folder:
        image_rows = stored(spark, images, Path(folder, "images"))
        text_rows = stored(spark, texts, Path(folder, "texts"))
        few = stored(spark, texts.filter(pc.field("split") == "train")[:WARM_UP_PHOTOS], Path(folder, "few"))
        miners = {engine: (mine_rules, engine) for engine in ("fpgrowth", "kernel")}
        miners |= {name: (peer, "fpgrowth") for name, peer in PEERS.items()}
        for miner in miners.values():
            timed(*miner, image_rows, few)
        results = {name: timed(*miner, image_rows, text_rows) for name, miner in miners.items()}
    spark.stop()
    for peer in PEERS:
        for engine in ("fpgrowth", "kernel"):
            (ours, rules), (theirs, expected) = results[engine], results[peer]
            require(rules == expected, "The rules")
            row(f"Mining job, `{engine}`", ours, peer, theirs, f"The same {len(rules):,} rules")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transactions", type=Path)
    try:
        compare(parser.parse_args().transactions)
    except InputError as error:
        parser.error(str(error))
