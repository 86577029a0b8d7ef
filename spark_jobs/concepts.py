"""Spark job: one data set's image transactions and the rules to each photo's concepts."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from storymine.conf.settings import Rules
from storymine.pipeline import stages
from storymine.rules.albums import whole_albums
from storymine.rules.index import RuleIndex
from storymine.rules.stored import StoredRules
from storymine.schemas import (
    CONCEPTS,
    FEATURES,
    IMAGE_TRANSACTIONS,
    RULE_CANDIDATES,
    RULES,
    TEXT_TRANSACTIONS,
    WEIGHTED_RULES,
    Table,
)
from storymine.spark_jobs.runtime.descriptions import PHOTO
from storymine.spark_jobs.runtime.job import Job, submit
from storymine.spark_jobs.runtime.session import spark_schema
from storymine.spark_jobs.weighted_rules import training_folds
from storymine.store.arrays.matrices import to_matrix


def concepts(image_transactions: DataFrame, rules: Callable[[], RuleIndex]) -> DataFrame:
    """The words of the rules that fire on each photo (VSCMR, section 3.1.3). Executors call `rules`."""

    def infer(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            yield batch.select(PHOTO).append_column("concepts", rules().infer(batch["channels"]))

    return image_transactions.mapInArrow(infer, spark_schema(CONCEPTS))


def leak_free_concepts(
    image_transactions: DataFrame,
    text_transactions: DataFrame,
    rules: Callable[[], RuleIndex],
    candidates: Callable[[], RuleIndex],
    settings: Rules,
) -> DataFrame:
    """As `concepts`, but a training photo gets those of the rules mined without its album."""

    def infer(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch, albums in whole_albums(batches):
            found = candidates().infer_leak_free(batch["channels"], batch["words"], albums, settings)
            yield batch.select(PHOTO).append_column("concepts", found)

    training = text_transactions.where(F.col("split") == "train").select(*PHOTO, "album_id", "words")
    cores = image_transactions.sparkSession.sparkContext.defaultParallelism
    mined = (
        image_transactions.join(training, PHOTO)
        .repartition(cores, "dataset", "album_id")
        .sortWithinPartitions("dataset", "album_id")
        .mapInArrow(infer, spark_schema(CONCEPTS))
    )
    return mined.unionByName(concepts(image_transactions.join(training, PHOTO, "anti"), rules))


def weighted_concepts(
    features: DataFrame, text_transactions: DataFrame | None, rules: StoredRules, count: int
) -> DataFrame:
    """The best-scored words of each photo. With the words mined, those photos get their fold's rules."""

    def infer(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            folds = batch["fold"].fill_null(-1).to_numpy()
            for fold in np.unique(folds).tolist():
                rows = batch.filter(folds == fold)
                found = rules.weighted(None if fold < 0 else fold).infer(to_matrix(rows["vector"]), count)
                yield rows.select(PHOTO).append_column("concepts", found)

    photos = features.select(*PHOTO, "vector")
    if text_transactions is None:
        photos = photos.withColumn("fold", F.lit(None).cast("int"))
    else:
        photos = photos.join(training_folds(text_transactions).drop("words"), PHOTO, "left")
    return photos.mapInArrow(infer, spark_schema(CONCEPTS))


def main(job: Job) -> None:
    if job.stage.reads(WEIGHTED_RULES):
        mined = job.read(TEXT_TRANSACTIONS) if job.stage.reads(TEXT_TRANSACTIONS) else None
        weighted = StoredRules(job.tables.root, *job.snapshots(WEIGHTED_RULES))
        job.write(weighted_concepts(job.read(FEATURES), mined, weighted, job.settings.concepts.count))
        return

    def stored(table: Table) -> Callable[[], RuleIndex]:
        (snapshot,) = job.snapshots(table)
        return StoredRules(job.tables.root, snapshot).index

    # The features may be newer than the plan, and only they tell the backbone's revision.
    stages.require_channels(job.plan, job.stage.output.dataset)
    photos, rules = job.read(IMAGE_TRANSACTIONS), stored(RULES)
    if job.stage.reads(RULE_CANDIDATES):
        words = job.read(TEXT_TRANSACTIONS)
        job.write(leak_free_concepts(photos, words, rules, stored(RULE_CANDIDATES), job.settings.rules))
    else:
        job.write(concepts(photos, rules))


if __name__ == "__main__":
    submit(stages.concepts)
