"""Spark job: stories to text transactions."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from schemas import STORIES, TEXT_TRANSACTIONS
from spark_jobs.job import Job, submit
from spark_jobs.session import spark_schema
from storymine.store.resources import spacy_model
from storymine.text.lemmas import content_lemmas

_ROW = ["dataset", "photo_id", "album_id", "split", "text_hash"]
_PHOTOS_PER_CALL = 256


def text_transactions(stories: DataFrame, earlier: DataFrame) -> DataFrame:
    """The content lemmas of all sentences about each photo, split by split (VSCMR, section 3.1.1).

    Rows of `earlier` whose sentences are unchanged are kept without tagging them again.
    """
    photos = (
        stories.select("dataset", "album_id", "split", F.inline(F.arrays_zip("photo_ids", "sentences")))
        .groupBy("dataset", F.col("photo_ids").alias("photo_id"), "split")
        .agg(F.min("album_id").alias("album_id"), F.sort_array(F.collect_set("sentences")).alias("sentences"))
        .withColumn("text_hash", F.md5(F.array_join("sentences", "\n")))
    )
    # Adaptive execution would fold these few bytes into one task, and tagging is the slow part.
    tasks = 2 * stories.sparkSession.sparkContext.defaultParallelism
    changed = photos.join(earlier, _ROW, "left_anti").repartition(tasks)
    tagged = changed.mapInArrow(_tag, spark_schema(TEXT_TRANSACTIONS))
    return tagged.unionByName(earlier.join(photos, _ROW, "left_semi"))


def _tag(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        for start in range(0, len(batch), _PHOTOS_PER_CALL):
            photos = batch.slice(start, _PHOTOS_PER_CALL).to_pylist()
            distinct = sorted({sentence for photo in photos for sentence in photo["sentences"]})
            lemmas = dict(zip(distinct, content_lemmas(distinct, spacy_model()), strict=True))
            for photo in photos:
                photo["words"] = sorted(set().union(*(lemmas[sentence] for sentence in photo["sentences"])))
            yield pa.RecordBatch.from_pylist(photos, TEXT_TRANSACTIONS.schema)


def main(job: Job) -> None:
    spacy_model()  # fetched here once, where a failure makes a clear message
    job.write(text_transactions(job.read(STORIES), job.load(job.stage.output)))


if __name__ == "__main__":
    submit("text_transactions")
