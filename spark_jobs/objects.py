"""Spark job: photos to objects with region features.

It is the slow half of the scene graphs, kept apart so that new relations need no second detection.
"""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from storymine.pipeline import stages
from storymine.schemas import IMPORTED_GRAPHS, OBJECTS, PHOTOS
from storymine.spark_jobs.runtime.job import Job, submit
from storymine.spark_jobs.runtime.per_photo import map_photos, update_photos
from storymine.store.tables import Part
from storymine.vision.backbone import Backbone, Extractor
from storymine.vision.detector import Detection, Detector
from storymine.vision.objects import Recipe, find_objects, prepare


def objects(photos: DataFrame, recipe: Recipe, batch_size: int) -> DataFrame:
    """Each photo's objects and their RoIAlign features (SGEmb, section 3.1).

    A recipe without a detector takes the boxes of the photos' `objects` column.
    """
    return map_photos(
        photos,
        OBJECTS,
        batch_size,
        lambda photo, row: prepare(photo, recipe, row.pop("objects", None)),
        lambda prepared: find_objects(prepared, recipe),
    )


def main(job: Job) -> None:
    graphs, photos = job.settings.graphs, job.read(PHOTOS)
    detection = None
    if job.stage.reads(IMPORTED_GRAPHS):
        surest = F.slice("objects", 1, graphs.max_objects).alias("objects")
        photos = photos.join(job.read(IMPORTED_GRAPHS).select("photo_id", surest), "photo_id")
    else:
        detection = Detection.of(graphs)
    # Photos added later, to any data set, must meet the weights that the first ones met.
    if first := job.tables.first(Part(OBJECTS, key=job.stage.output.key), ["recipe"]):
        recipe = Recipe.model_validate_json(first["recipe"])
    else:
        regions = Extractor(backbone=graphs.region_backbone, size=graphs.region_size)
        recipe = Recipe(detection=detection, regions=regions).pinned()

    # Fetched and checked here once, where a failure makes a clear message.
    Backbone(recipe.regions).require_feature_maps()
    if recipe.detection:
        Detector(recipe.detection)
    update_photos(job, photos, lambda chunk: objects(chunk, recipe, job.settings.features.batch_size))


if __name__ == "__main__":
    submit(stages.objects)
