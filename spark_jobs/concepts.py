"""Spark job: infer each photo's concepts, from one data set's image transactions and the rules."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from storymine import schemas
from storymine.conf.settings import Rules
from storymine.pipeline import stages
from storymine.rules.calibration import Calibration
from storymine.rules.index import RuleIndex
from storymine.rules.stored import StoredRules
from storymine.spark_jobs.runtime.descriptions import PHOTO
from storymine.spark_jobs.runtime.job import Job, submit
from storymine.spark_jobs.runtime.session import map_batches, spark_schema
from storymine.spark_jobs.runtime.whole_albums import map_albums, training_words
from storymine.spark_jobs.weighted_rules import training_folds
from storymine.store.arrays.matrices import to_matrix


def concepts(
    image_transactions: DataFrame, rules: Callable[[], RuleIndex], calibration: Calibration | None = None
) -> DataFrame:
    """The words of the rules that fire on each photo (VSCMR, section 3.1.3). Executors call `rules`."""

    def infer(batch: pa.RecordBatch) -> pa.RecordBatch:
        return batch.select(PHOTO).append_column("concepts", rules().infer(batch["channels"], calibration))

    return map_batches(image_transactions, infer, schemas.CONCEPTS)


def leak_free_concepts(
    image_transactions: DataFrame,
    text_transactions: DataFrame,
    rules: Callable[[], RuleIndex],
    candidates: Callable[[], RuleIndex],
    settings: Rules,
    calibration: Calibration | None = None,
) -> DataFrame:
    """As `concepts`, but a training photo gets those of the rules mined without its album."""

    def infer(batch: pa.RecordBatch, albums: np.ndarray) -> pa.RecordBatch:
        found = candidates().infer_leak_free(batch["channels"], batch["words"], albums, settings, calibration)
        return batch.select(PHOTO).append_column("concepts", found)

    training = training_words(text_transactions)
    mined = map_albums(image_transactions.join(training, PHOTO), infer, schemas.CONCEPTS.schema)
    return mined.unionByName(concepts(image_transactions.join(training, PHOTO, "anti"), rules, calibration))


def weighted_concepts(
    features: DataFrame, text_transactions: DataFrame | None, rules: StoredRules, count: int
) -> DataFrame:
    """The `count` best-scored words of each photo.

    With `text_transactions`, each training photo gets the rules that were learned without its album's fold.
    """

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
    return photos.mapInArrow(infer, spark_schema(schemas.CONCEPTS))


def main(job: Job) -> None:
    def stored(table: schemas.Table) -> StoredRules:
        return StoredRules(job.tables.root, *job.snapshots(table))

    words = job.read(schemas.TEXT_TRANSACTIONS) if job.stage.reads(schemas.TEXT_TRANSACTIONS) else None
    if job.stage.reads(schemas.WEIGHTED_RULES):
        weighted = stored(schemas.WEIGHTED_RULES)
        job.write(weighted_concepts(job.read(schemas.FEATURES), words, weighted, job.settings.concepts.count))
        return
    # The features may be newer than the plan, and only they record the backbone's revision.
    stages.require_channels(job.plan, job.stage.output.dataset)
    photos, rules = job.read(schemas.IMAGE_TRANSACTIONS), stored(schemas.RULES).index
    is_calibrated = job.stage.reads(schemas.CALIBRATION)
    calibration = Calibration(**stored(schemas.CALIBRATION).read().to_pylist()[0]) if is_calibrated else None
    if words is None:
        job.write(concepts(photos, rules, calibration))
    else:
        candidates = stored(schemas.RULE_CANDIDATES).index
        job.write(leak_free_concepts(photos, words, rules, candidates, job.settings.rules, calibration))


if __name__ == "__main__":
    submit(stages.concepts)
