"""Spark job: compute each photo's pooled CNN activations."""

import numpy as np
from PIL import Image
from pyspark.sql import DataFrame

from storymine.pipeline import stages
from storymine.schemas import FEATURES, PHOTOS
from storymine.spark_jobs.runtime.job import Job, submit
from storymine.spark_jobs.runtime.per_photo import Row, map_photos, update_photos
from storymine.store.tables import Part
from storymine.vision.backbone import Backbone, load_backbone, new_backbone
from storymine.vision.extractor import Extractor
from storymine.vision.narrowing import narrowed


def features(photos: DataFrame, extractor: Extractor, batch_size: int) -> DataFrame:
    """Each photo's average-pooled activations (VSCMR, section 3.1.1)."""

    def compute(pixels: list[np.ndarray]) -> list[Row]:
        vectors = load_backbone(extractor).vectors(pixels)
        return [{"vector": vector, **extractor.model_dump()} for vector in vectors]

    def resize(photo: Image.Image, _: Row) -> np.ndarray:
        backbone = load_backbone(extractor)
        side = isinstance(backbone, Backbone) and extractor.size
        return backbone.resize(narrowed(photo, side) if side else photo)

    return map_photos(photos, FEATURES, batch_size, resize, compute, extractor.least_side)


def main(job: Job) -> None:
    # Photos that are added later, to any data set, must use the same revision of the weights as the first.
    first = job.tables.first(Part(FEATURES, key=job.stage.output.key), ["revision"]) or {}
    extractor = Extractor(**job.stage.settings, **first).pinned()
    new_backbone(extractor)  # downloaded and checked on the driver, where a failure gives a clear message
    batch_size = job.settings.features.batch_size
    update_photos(job, job.read(PHOTOS), lambda chunk: features(chunk, extractor, batch_size))


if __name__ == "__main__":
    submit(stages.features)
