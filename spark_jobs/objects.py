"""Spark job: detect each photo's objects, and compute their region features.

This is the slow half of making scene graphs. It is a stage of its own, so that a change of relations needs no
second detection.
"""

from PIL import Image
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from storymine.pipeline import stages
from storymine.schemas import IMPORTED_GRAPHS, OBJECTS, PHOTOS
from storymine.spark_jobs.runtime.job import Job, submit
from storymine.spark_jobs.runtime.per_photo import Row, map_photos, update_photos
from storymine.store.tables import Part
from storymine.vision.backbone import Backbone
from storymine.vision.detector import Detection, Detector
from storymine.vision.extractor import Extractor
from storymine.vision.objects import Prepared, Recipe, find_objects, prepare


def objects(photos: DataFrame, recipe: Recipe, batch_size: int) -> DataFrame:
    """Each photo's objects and their RoIAlign features (SGEmb, section 3.1).

    A recipe without a detector takes the boxes of the photos' `objects` column.
    """

    def shrink(photo: Image.Image, row: Row) -> Prepared:
        return prepare(photo, recipe, row.pop("objects", None))

    return map_photos(photos, OBJECTS, batch_size, shrink, lambda prepared: find_objects(prepared, recipe))


def main(job: Job) -> None:
    graphs, photos = job.settings.graphs, job.read(PHOTOS)
    detection = None
    if job.stage.reads(IMPORTED_GRAPHS):
        surest = F.slice("objects", 1, graphs.max_objects).alias("objects")
        photos = photos.join(job.read(IMPORTED_GRAPHS).select("photo_id", surest), "photo_id")
    else:
        detection = Detection.of(graphs)
    # Photos that are added later, to any data set, must use the same revision of the weights as the first.
    if first := job.tables.first(Part(OBJECTS, key=job.stage.output.key), ["recipe"]):
        recipe = Recipe.model_validate_json(first["recipe"])
    else:
        regions = Extractor(backbone=graphs.region_backbone, size=graphs.region_size)
        recipe = Recipe(detection=detection, regions=regions, head=graphs.region_head).pinned()

    # The networks are downloaded and checked on the driver, where a failure gives a clear message.
    Backbone(recipe.regions).require_feature_maps()
    if recipe.detection:
        Detector(recipe.detection)
    update_photos(job, photos, lambda chunk: objects(chunk, recipe, job.settings.features.batch_size))


if __name__ == "__main__":
    submit(stages.objects)
