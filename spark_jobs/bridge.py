"""Spark job: fit the bridge, a map from photos' CNN vectors to the embeddings of their text."""

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from storymine.pipeline import stages
from storymine.pipeline.pinned import PinnedTables
from storymine.schemas import BRIDGE, FEATURES, TEXT_VECTORS
from storymine.spark_jobs.runtime.descriptions import PHOTO
from storymine.spark_jobs.runtime.job import Job, submit
from storymine.spark_jobs.runtime.session import spark_schema
from storymine.spark_jobs.runtime.summing import require_vectors, summed
from storymine.store.arrays.matrices import to_matrix
from storymine.store.arrays.sums import Sums, products
from storymine.vision.bridge import Bridge, BridgeRecipe
from storymine.vision.detector import Detection
from storymine.vision.label_vectors import TextEncoder


def described(features: DataFrame, text_vectors: DataFrame) -> DataFrame:
    """The photos that have both a `vector` and a `text` embedding."""
    texts = text_vectors.select(*PHOTO, F.col("vector").alias("text"))
    return features.select(*PHOTO, "vector").join(texts, PHOTO)


def bridge(features: DataFrame, text_vectors: DataFrame, recipe: BridgeRecipe) -> Bridge:
    def measure(batch: pa.RecordBatch) -> Sums:
        return products(to_matrix(batch["vector"]).astype(float), to_matrix(batch["text"]).astype(float))

    photos = described(features, text_vectors)
    require_vectors(photos)
    cores = photos.sparkSession.sparkContext.defaultParallelism
    return Bridge.fit(summed(photos.coalesce(cores), measure), recipe)


def main(job: Job) -> None:
    settings, texts = job.settings, job.read(TEXT_VECTORS)
    require_vectors(texts)
    extractor = PinnedTables(job.plan, job.pinned).extractor(settings.data.mine[0])
    recipe = BridgeRecipe(
        extractor=extractor and extractor.pinned(),
        encoder=TextEncoder.model_validate_json(texts.take(1)[0].encoder),
        class_names=settings.bridge.class_names,
        detection=Detection.of(settings.graphs).pinned() if settings.bridge.objects else None,
    )
    row = bridge(job.read(FEATURES), texts, recipe).row()
    job.write(job.spark.createDataFrame(pa.Table.from_pylist([row], BRIDGE.schema), spark_schema(BRIDGE)))


if __name__ == "__main__":
    submit(stages.bridge)
