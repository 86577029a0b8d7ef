"""Spark job: learn how likely a mined concept is to be right, from the training photos' leak-free ones."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from storymine import schemas
from storymine.conf.settings import Rules
from storymine.pipeline import stages
from storymine.rules.calibration import TOTALS, Calibration
from storymine.rules.index import RuleIndex
from storymine.rules.stored import StoredRules
from storymine.spark_jobs.runtime.descriptions import PHOTO
from storymine.spark_jobs.runtime.job import Job, submit
from storymine.spark_jobs.runtime.session import spark_schema
from storymine.spark_jobs.runtime.whole_albums import map_albums, training_words

# Four weights need no more photos than this, which bounds what the driver collects.
_AMPLE_PHOTOS = 20_000
_OUTCOMES = pa.schema({**dict.fromkeys(TOTALS, pa.int64()), "hit": pa.bool_()})


def calibration(
    image_transactions: DataFrame,
    text_transactions: DataFrame,
    candidates: Callable[[], RuleIndex],
    settings: Rules,
) -> Calibration:
    """Fit the scores on a sample of whole training albums. Executors call `candidates`."""

    def outcomes(batch: pa.RecordBatch, albums: np.ndarray) -> pa.RecordBatch:
        return candidates().outcomes(batch["channels"], batch["words"], albums, settings)

    training = training_words(text_transactions)
    lot = F.pmod(F.xxhash64("dataset", "album_id"), max(1, training.count() // _AMPLE_PHOTOS))
    drawn = lot == training.agg(F.min(lot)).collect()[0][0]  # a few huge albums leave some lots empty
    found = map_albums(image_transactions.join(training.where(drawn), PHOTO), outcomes, _OUTCOMES)
    counted = found.groupBy(*TOTALS).agg(F.count("*").alias("concepts"), F.count_if("hit").alias("hits"))
    rows = counted.toArrow().sort_by([(name, "ascending") for name in TOTALS])
    totals = np.column_stack([rows[name].to_numpy() for name in TOTALS])
    return Calibration.fit(totals, rows["concepts"].to_numpy(), rows["hits"].to_numpy())


def main(job: Job) -> None:
    candidates = StoredRules(job.tables.root, *job.snapshots(schemas.RULE_CANDIDATES)).index
    transactions = job.read(schemas.IMAGE_TRANSACTIONS), job.read(schemas.TEXT_TRANSACTIONS)
    fitted = calibration(*transactions, candidates, job.settings.rules)
    job.write(job.spark.createDataFrame([fitted], spark_schema(schemas.CALIBRATION)))


if __name__ == "__main__":
    submit(stages.calibration)
