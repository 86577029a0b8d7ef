"""Spark job: reduce each photo's features to its image transaction, the set of its strongest channels."""

import pyarrow as pa
from pyspark.sql import DataFrame

from storymine.pipeline import stages
from storymine.rules.transactions import top_channels, top_seen_words
from storymine.schemas import FEATURES, IMAGE_TRANSACTIONS, SEEN_WORDS
from storymine.spark_jobs.runtime.job import Job, submit
from storymine.spark_jobs.runtime.session import map_batches
from storymine.store.arrays.matrices import from_matrix, to_matrix


def image_transactions(features: DataFrame, top_k: int) -> DataFrame:
    """Keep each photo's `top_k` strongest channels (VSCMR, section 3.1.1)."""

    def strongest(batch: pa.RecordBatch) -> pa.RecordBatch:
        channels = from_matrix(top_channels(to_matrix(batch["vector"]), top_k))
        return pa.record_batch([batch["dataset"], batch["photo_id"], channels], IMAGE_TRANSACTIONS.schema)

    return map_batches(features.select("dataset", "photo_id", "vector"), strongest, IMAGE_TRANSACTIONS)


def seen_transactions(seen_words: DataFrame, top_k: int) -> DataFrame:
    """Keep each photo's `top_k` best seen words, whose channels are their numbers in the vocabulary."""

    def best(batch: pa.RecordBatch) -> pa.RecordBatch:
        channels = top_seen_words(batch["concepts"], top_k)
        return pa.record_batch([batch["dataset"], batch["photo_id"], channels], IMAGE_TRANSACTIONS.schema)

    return map_batches(seen_words, best, IMAGE_TRANSACTIONS)


def main(job: Job) -> None:
    if job.stage.reads(SEEN_WORDS):
        job.write(seen_transactions(job.read(SEEN_WORDS), job.settings.rules.top_k))
    else:
        job.write(image_transactions(job.read(FEATURES), job.settings.rules.top_k))


if __name__ == "__main__":
    submit(stages.image_transactions)
