"""Spark job: embed the captions or sentences about each photo with the text encoder."""

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from storymine.pipeline import stages
from storymine.schemas import CAPTIONS, STORIES, TEXT_TRANSACTIONS, TEXT_VECTORS
from storymine.spark_jobs.runtime.descriptions import PHOTO, captions_by_photo, sentences_by_photo
from storymine.spark_jobs.runtime.job import Job, submit
from storymine.spark_jobs.runtime.session import map_batches
from storymine.store.arrays.matrices import from_matrix
from storymine.store.arrays.ragged import Ragged
from storymine.store.tables import Part
from storymine.vision.bridge import unit
from storymine.vision.label_vectors import TextEncoder

_TEXTS = 5
_ROW = [*PHOTO, "captioned", "text_hash"]


def photo_texts(stories: DataFrame, captions: DataFrame) -> DataFrame:
    """What the bridge learns to predict for each training photo: its captions, or else its sentences."""
    photos = sentences_by_photo(stories).where(F.col("split") == "train")
    photos = photos.select(*PHOTO, F.slice("sentences", 1, _TEXTS).alias("texts"))
    return photos.join(captions_by_photo(captions, _TEXTS), PHOTO, "left")


def stand_in_texts(text_transactions: DataFrame, captions: DataFrame) -> DataFrame:
    """The text for each missing photo: a caption, or else its content words.

    From the embedding of a whole sentence, a decoder would learn to copy that sentence.
    """
    texts = F.array(F.array_join("words", " ")).alias("texts")
    photos = words_by_photo(text_transactions).select(*PHOTO, texts)
    return photos.join(captions_by_photo(captions, 1), PHOTO, "left")


def words_by_photo(text_transactions: DataFrame) -> DataFrame:
    """One row of `words` for each photo. One in several splits keeps its training words, so none leak in."""
    order = F.struct(F.col("split") != "train", "split")
    return text_transactions.groupBy(PHOTO).agg(F.min_by("words", order).alias("words"))


def text_vectors(photos: DataFrame, earlier: DataFrame, encoder: TextEncoder) -> DataFrame:
    """The mean embedding of each row's `captions` or, where those are null, its `texts`.

    Rows of `earlier` whose text is unchanged are kept without embedding it again.
    """

    def embed(batch: pa.RecordBatch) -> pa.RecordBatch:
        embedded = encoder.embed(batch["texts"].flatten().to_pylist()).numpy()
        starts = Ragged.of(batch["texts"], np.arange(len(embedded))).offsets[:-1]
        vectors = from_matrix(unit(np.add.reduceat(embedded, starts)))
        named = pa.repeat(encoder.model_dump_json(), len(batch))
        columns = [*batch.select([*PHOTO, "captioned"]).columns, vectors, named, batch["text_hash"]]
        return pa.record_batch(columns, TEXT_VECTORS.schema)

    texts = F.coalesce("captions", "texts").alias("texts")
    tasks = 2 * photos.sparkSession.sparkContext.defaultParallelism
    rows = photos.select(*PHOTO, F.col("captions").isNotNull().alias("captioned"), texts)
    rows = rows.withColumn("text_hash", F.md5(F.array_join("texts", "\n")))
    changed = rows.join(earlier, _ROW, "left_anti").repartition(tasks, *PHOTO).sortWithinPartitions(*PHOTO)
    return map_batches(changed, embed, TEXT_VECTORS).unionByName(earlier.join(rows, _ROW, "left_semi"))


def main(job: Job) -> None:
    # Every data set must use the same revision of the encoder's weights as the first.
    variants = (Part(TEXT_VECTORS, key=stages.text_vectors(job.plan, name).key) for name in job.plan.used)
    first = next(filter(None, (job.tables.first(part, ["encoder"]) for part in variants)), None)
    name = job.stage.settings["encoder"]
    encoder = TextEncoder.model_validate_json(first["encoder"]) if first else TextEncoder.pinned(name)
    encoder.embed(["a"])  # downloaded and checked on the driver, where a failure gives a clear message
    if job.stage.reads(TEXT_TRANSACTIONS):
        photos = stand_in_texts(job.read(TEXT_TRANSACTIONS), job.read(CAPTIONS))
    else:
        photos = photo_texts(job.read(STORIES), job.read(CAPTIONS))
    job.write(text_vectors(photos, job.earlier(), encoder))


if __name__ == "__main__":
    submit(stages.text_vectors)
