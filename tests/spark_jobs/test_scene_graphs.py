import json

import numpy as np
from PIL import Image
from pyspark.sql import functions as F

from storymine.conf.loading import load_settings
from storymine.ingest.updating import ingest, parse_source
from storymine.pipeline import stages
from storymine.pipeline.plan import Plan
from storymine.pipeline.targets import stages_of
from storymine.schemas import OBJECTS
from storymine.spark_jobs import objects, scene_graphs
from storymine.spark_jobs.runtime.job import Job
from storymine.spark_jobs.runtime.session import spark_schema
from storymine.store.workspace import Workspace
from storymine.vision.objects import Recipe
from storymine.vision.scene_graph import unpack
from storymine.vision.spatial_relations import SpatialRelations


def test_only_new_and_changed_photos_are_related_again(spark):
    def found(**hashes):
        things = [{"label": "a", "score": 1.0, "box": [0.0, 0.0, side, side]} for side in (1.0, 0.5)]
        rows = [
            {"dataset": "own", "photo_id": name, "content_hash": digest, "aspect": 1.0, "objects": things}
            for name, digest in hashes.items()
        ]
        return spark.createDataFrame(rows, spark_schema(OBJECTS))

    earlier = found(kept="1", changed="1", gone="1").withColumn("relations", F.array())
    graphs = scene_graphs.scene_graphs(found(kept="1", changed="2", new="1"), earlier, SpatialRelations(), 5)
    assert {row.photo_id: len(row.relations) for row in graphs.collect()} == {
        "kept": 0,
        "changed": 1,
        "new": 1,
    }


def test_imported_graphs_are_capped_and_get_region_features_from_their_boxes(spark, tmp_path):
    (tmp_path / "photos").mkdir()
    for name, (left, right) in {"a": ("red", "blue"), "b": ("blue", "red")}.items():
        photo = Image.new("RGB", (800, 600), left)
        photo.paste(right, (400, 0, 800, 600))
        photo.save(tmp_path / "photos" / f"{name}.png")
    graph = {
        "bbox": [[0, 0, 300, 600], [500, 0, 800, 600], [0, 0, 80, 60]],
        "bbox_labels": [1, 2, 1],
        "bbox_scores": [0.9, 0.8, 0.1],
        "rel_pairs": [[2, 0], [1, 0], [0, 1]],
        "rel_labels": [1, 2, 1],
        "rel_scores": [0.9, 0.75, 0.5],
    }
    info = {
        "idx_to_files": ["elsewhere/a.png", "elsewhere/b.png"],
        "ind_to_classes": ["__background__", "door", "wall"],
        "ind_to_predicates": ["__background__", "on", "near"],
    }
    (tmp_path / "custom_prediction.json").write_text(json.dumps({"0": graph, "1": graph}))
    (tmp_path / "custom_data_info.json").write_text(json.dumps(info))
    workspace = Workspace(tmp_path / "workspace")
    settings = load_settings(
        "demo", ["graphs.max_objects=2", "graphs.max_relations=1", "graphs.region_size=448"]
    )
    ingest(
        workspace,
        [parse_source(f"photos:{tmp_path / 'photos'}"), parse_source(f"graphs:{tmp_path}")],
        settings,
    )

    plan = Plan(workspace, settings)
    for declaration, job in {stages.objects: objects, stages.scene_graphs: scene_graphs}.items():
        job.main(Job(spark, plan, stages_of(plan, declaration)[0]))

    a, b = plan.tables.read(stages.scene_graphs(plan, "photos")).sort_by("photo_id").to_pylist()
    assert [each["label"] for each in a["objects"]] == ["door", "wall"]
    assert a["relations"] == [{"subject": 1, "object": 0, "label": "near", "score": 0.75}]
    assert (
        Recipe.model_validate_json(a["recipe"]).describe().startswith("imported from Scene-Graph-Benchmark")
    )
    (red, _), (blue, other_red) = (
        unpack([each["feature"] for each in row["objects"]]).astype(float) for row in (a, b)
    )
    assert np.linalg.norm(red - other_red) < np.linalg.norm(red - blue)
