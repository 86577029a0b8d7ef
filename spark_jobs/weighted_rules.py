"""Spark job: learn weighted one-channel rules from the features and the text transactions."""

from math import ceil

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from storymine.pipeline import stages
from storymine.rules.weighing import firing_thresholds, rule_sums, weigh
from storymine.rules.weighted import FOLDS
from storymine.schemas import FEATURES, TEXT_TRANSACTIONS, WEIGHTED_RULES
from storymine.spark_jobs.runtime.descriptions import PHOTO
from storymine.spark_jobs.runtime.job import Job, submit
from storymine.spark_jobs.runtime.session import spark_schema
from storymine.spark_jobs.runtime.summing import require_vectors, summed
from storymine.store.arrays.matrices import to_matrix
from storymine.store.arrays.ragged import Ragged
from storymine.store.arrays.sums import Sums, total

# Rules are learned for this many of the commonest words. Rarer ones hardly ever become a concept.
_WORDS = 1000


def training_folds(text_transactions: DataFrame) -> DataFrame:
    """The training photos, with their `words` and the `fold` of their album."""
    fold = F.pmod(F.xxhash64("dataset", "album_id"), FOLDS).cast("int").alias("fold")
    return text_transactions.where(F.col("split") == "train").select(*PHOTO, "words", fold)


def weighted_rules(
    features: DataFrame, text_transactions: DataFrame, min_count: int, sparsity: float
) -> DataFrame:
    """Learn the rules of all training photos, and for each fold the rules of the other folds."""
    spark = features.sparkSession
    shards = ceil(spark.sparkContext.defaultParallelism / FOLDS)
    photos = training_folds(text_transactions).join(features.select(*PHOTO, "vector"), PHOTO)
    # A partition has one fold, and so one set of sums.
    place = (F.col("fold") * shards + F.pmod(F.xxhash64("photo_id"), shards)).cast("int")
    photos = photos.repartitionById(FOLDS * shards, place).persist()
    require_vectors(photos)
    counted = photos.select(F.explode("words").alias("word")).groupBy("word").count()
    commonest = counted.where(F.col("count") >= min_count).orderBy(F.desc("count"), "word").limit(_WORDS)
    words = [row.word for row in commonest.collect()]

    def moments(batch: pa.RecordBatch) -> Sums:
        vectors = to_matrix(batch["vector"]).astype(np.float64)
        return {"photos": np.array(len(batch)), "x": vectors.sum(0), "squares": (vectors**2).sum(0)}

    def by_fold(batch: pa.RecordBatch) -> Sums:
        places = Ragged.positions(batch["words"], pa.array(words, pa.string()))
        has_word = np.zeros((len(batch), len(words)), bool)
        has_word[places.owners(), places.values] = True
        sums = rule_sums(to_matrix(batch["vector"]), has_word, thresholds)
        return {f"{batch['fold'][0]} {name}": values for name, values in sums.items()}

    thresholds = firing_thresholds(summed(photos, moments))
    folds: dict[int, Sums] = {}
    for name, values in summed(photos, by_fold).items():
        folds.setdefault(int(name.split()[0]), {})[name.split()[1]] = values
    rules = [
        weigh(total(others), words, thresholds, min_count, sparsity, left_out)
        for left_out in (None, *sorted(folds))
        if (others := [sums for fold, sums in sorted(folds.items()) if fold != left_out])
    ]
    return spark.createDataFrame(pa.concat_tables(rules), spark_schema(WEIGHTED_RULES))


def main(job: Job) -> None:
    job.write(weighted_rules(job.read(FEATURES), job.read(TEXT_TRANSACTIONS), **job.stage.settings))


if __name__ == "__main__":
    submit(stages.weighted_rules)
