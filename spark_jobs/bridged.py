"""Spark job: text embeddings and concepts for a data set's photos, or stand-ins if it has no photos."""

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from storymine.conf.settings import Bridge as BridgeSettings
from storymine.pipeline import stages
from storymine.schemas import BRIDGE, BRIDGED, CONCEPTS, FEATURES, OBJECTS, TEXT_TRANSACTIONS, TEXT_VECTORS
from storymine.spark_jobs.bridge import described
from storymine.spark_jobs.runtime.descriptions import PHOTO
from storymine.spark_jobs.runtime.job import Job, submit
from storymine.spark_jobs.runtime.session import map_batches, spark_schema
from storymine.spark_jobs.text_vectors import words_by_photo
from storymine.store.arrays.matrices import from_matrix, to_matrix
from storymine.vision.bridge import Bridge
from storymine.vision.stand_ins import RealPhotos

_REAL_PHOTOS = 20_000


def bridged_photos(photos: DataFrame, bridge: Bridge) -> DataFrame:
    """Bridge each photo's `vector`, and also its `concepts` and `objects` if it has those columns."""
    shared = photos.sparkSession.sparkContext.broadcast(bridge)
    return map_batches(photos, lambda batch: _bridged_batch(batch, shared.value), BRIDGED)


def stand_ins(texts: DataFrame, real: RealPhotos, settings: BridgeSettings) -> DataFrame:
    """Make a stand-in for each missing photo, from the `vector` and `words` of the text about it."""
    shared = texts.sparkSession.sparkContext.broadcast(real)

    def draw(batch: pa.RecordBatch) -> pa.RecordBatch:
        ids, words = batch["photo_id"].to_pylist(), batch["words"].to_pylist()
        vectors, concepts = shared.value.stand_ins(ids, to_matrix(batch["vector"]), words, settings)
        return pa.record_batch([batch["dataset"], ids, from_matrix(vectors), concepts], BRIDGED.schema)

    return map_batches(texts, draw, BRIDGED)


def real_photos(photos: DataFrame, bridge: Bridge) -> RealPhotos:
    """Sample the real photos that stand-ins borrow from: `described` ones, which may have `concepts`."""
    drawn = photos.select(PHOTO).orderBy(F.xxhash64(*PHOTO)).limit(_REAL_PHOTOS)
    (rows,) = photos.join(drawn, PHOTO).orderBy(PHOTO).toArrow().combine_chunks().to_batches()
    bridged = _bridged_batch(rows, bridge)
    names = bridge.words if "concepts" in photos.columns else set()
    return RealPhotos(to_matrix(rows["text"]), to_matrix(bridged["vector"]), bridged["concepts"], names)


def _bridged_batch(batch: pa.RecordBatch, bridge: Bridge) -> pa.RecordBatch:
    vectors, concepts = to_matrix(batch["vector"]), [[]] * len(batch)  # type: ignore[var-annotated]
    if "concepts" in batch.schema.names:
        objects = batch["objects"].to_pylist() if "objects" in batch.schema.names else concepts
        concepts = bridge.concepts(vectors, batch["concepts"].to_pylist(), objects)
    columns = [batch["dataset"], batch["photo_id"], from_matrix(bridge.vectors(vectors)), concepts]
    return pa.record_batch(columns, BRIDGED.schema)


def main(job: Job) -> None:
    def with_concepts(photos: DataFrame) -> DataFrame:
        return photos.join(job.read(CONCEPTS), PHOTO) if job.stage.reads(CONCEPTS) else photos

    bridge = Bridge.from_row(job.read(BRIDGE).take(1)[0].asDict()) if job.stage.reads(BRIDGE) else None
    if bridge and not job.stage.reads(TEXT_VECTORS):
        photos = with_concepts(job.read(FEATURES).select(*PHOTO, "vector"))
        if job.stage.reads(OBJECTS):
            found = F.arrays_zip(F.col("objects.label").alias("label"), F.col("objects.score").alias("score"))
            photos = photos.join(job.read(OBJECTS).select(*PHOTO, found.alias("objects")), PHOTO)
        job.write(bridged_photos(photos, bridge))
        return
    vectors, own = job.read(TEXT_VECTORS), F.col("dataset") == job.stage.output.dataset
    texts = vectors.where(own & (F.col("captioned") | F.lit(job.settings.bridge.sentences)))
    if bridge is None:
        job.write(texts.withColumn("concepts", F.array().cast(spark_schema(BRIDGED)["concepts"].dataType)))
        return
    real = real_photos(with_concepts(described(job.read(FEATURES), vectors)), bridge)
    texts = texts.join(words_by_photo(job.read(TEXT_TRANSACTIONS)), PHOTO)
    job.write(stand_ins(texts, real, job.settings.bridge))


if __name__ == "__main__":
    submit(stages.bridged)
