"""Spark job: add relations to each photo's objects. Submitted alone, it runs the `objects` job first."""

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from storymine.pipeline import stages
from storymine.pipeline.relaters import load_relater
from storymine.schemas import IMPORTED_GRAPHS, OBJECTS, SCENE_GRAPHS
from storymine.spark_jobs.runtime.job import Job, submit
from storymine.spark_jobs.runtime.per_photo import IDENTITY
from storymine.spark_jobs.runtime.session import map_batches
from storymine.store.tables import Part
from storymine.vision.objects import Recipe, relate_objects
from storymine.vision.scene_graph import Relater


def scene_graphs(objects: DataFrame, earlier: DataFrame, relater: Relater, limit: int) -> DataFrame:
    """Add at most `limit` labelled relations to each photo's objects, unless `earlier` has its graph."""
    relations = SCENE_GRAPHS.schema.field("relations")

    def relate(batch: pa.RecordBatch) -> pa.RecordBatch:
        rows = (batch.slice(number, 1).to_pylist()[0] for number in range(len(batch)))
        found = [relate_objects(row, relater, limit) for row in rows]
        return batch.append_column(relations, pa.array(found, relations.type))

    new = objects.join(earlier, IDENTITY, "left_anti").select(*OBJECTS.schema.names)
    return map_batches(new, relate, SCENE_GRAPHS).unionByName(earlier.join(objects, IDENTITY, "left_semi"))


def imported_scene_graphs(objects: DataFrame, imported: DataFrame, limit: int) -> DataFrame:
    """Add the `limit` highest-scored imported relations whose two objects were both kept."""
    kept = F.filter("relations", lambda each: F.greatest(each["subject"], each["object"]) < F.size("objects"))
    joined = objects.join(imported.drop("objects"), ["dataset", "photo_id"])
    return joined.withColumn("relations", F.slice(kept, 1, limit))


def main(job: Job) -> None:
    objects, limit = job.read(OBJECTS), job.settings.graphs.max_relations
    if job.stage.reads(IMPORTED_GRAPHS):
        record = job.tables.record(Part(IMPORTED_GRAPHS, job.stage.output.dataset))
        origin = record.settings["tool"] if record else "another tool"
        graphs = imported_scene_graphs(objects, job.read(IMPORTED_GRAPHS), limit)
    else:
        origin = job.plan.relation_model
        graphs = scene_graphs(objects, job.earlier(), load_relater(job.plan.workspace, origin), limit)
    if first := job.tables.first(job.stage.inputs[0], ["recipe"]):
        recipe = Recipe.model_validate_json(first["recipe"])
        recipe = recipe.model_copy(update={"relations": origin, "max_relations": limit})
        graphs = graphs.withColumn("recipe", F.lit(recipe.model_dump_json()))
    job.write(graphs)


if __name__ == "__main__":
    submit(stages.objects, stages.scene_graphs)
