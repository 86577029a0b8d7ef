import json

import numpy as np
import pyarrow as pa
from PIL import Image

from storymine.conf.loading import load_settings
from storymine.evidence.cnn import CnnVector
from storymine.ingest.updating import ingest, parse_source
from storymine.pipeline import stages
from storymine.pipeline.plan import Plan
from storymine.pipeline.targets import stages_of
from storymine.schemas import REJECTS
from storymine.spark_jobs import features
from storymine.spark_jobs.runtime.job import Job
from storymine.store.tables import Part
from storymine.store.workspace import Workspace
from storymine.telling.narration import observe
from storymine.vision.backbone import Backbone
from storymine.vision.extractor import Extractor
from storymine.vision.photos import content_hash

SETTINGS = load_settings("demo", ["features.size=32", "features.chunk_size=2"])


def test_only_new_changed_and_failed_photos_are_computed_again(spark, tmp_path):
    workspace = Workspace(tmp_path / "work space")

    def planned(colours):
        for name, colour in colours.items():
            Image.new("RGB", (50, 40), colour).save(tmp_path / f"{name} é.png")
        rows = [{"story_id": f"of {name}", "photo": f"{name} é.png", "sentence": "Look."} for name in colours]
        (tmp_path / "own.jsonl").write_text("\n".join(map(json.dumps, rows)))
        ingest(workspace, [parse_source(f"stories:{tmp_path / 'own.jsonl'}")], SETTINGS)
        plan = Plan(workspace, SETTINGS)
        return plan, stages_of(plan, stages.features)[0]

    plan, stage = planned({"kept": "red", "changed": "green", "dropped": "blue", "lost": "white"})
    tables = plan.tables
    (tmp_path / "lost é.png").unlink()
    features.main(Job(spark, plan, stage))
    rejects = tables.read(Part(REJECTS), ["stage", "key", "reason"]).sort_by("key").to_pylist()
    assert [tuple(row.values()) for row in rejects] == [
        ("features", "lost é", "unreadable_photo"),
        ("features", "of lost", "story_lost_photo"),
    ]
    assert tables.count(stage.output) == 3
    assert stage.is_current(tables)
    assert stage.is_stale(tables)

    before = tables.open(stage.output).version()
    colours = {"kept": "red", "changed": "black", "lost": "white", "new": "yellow"}
    plan, stage = planned(colours)
    features.main(Job(spark, plan, stage))
    appends = [
        c for c in tables.open(stage.output).history() if c["version"] > before and c["operation"] == "WRITE"
    ]
    assert len(appends) == 2
    assert sum(int(commit["operationMetrics"]["numOutputRows"]) for commit in appends) == 3
    assert tables.count(Part(REJECTS)) == 0
    assert not stage.is_stale(tables)

    stored = tables.read(stage.output).sort_by("photo_id")
    assert stored["photo_id"].to_pylist() == [f"{name} é" for name in sorted(colours)]
    backbone = Backbone(Extractor(backbone=SETTINGS.features.backbone, size=32))
    expected = backbone.vectors(
        [backbone.resize(Image.new("RGB", (50, 40), colours[n])) for n in sorted(colours)]
    )
    np.testing.assert_allclose(stored["vector"].to_pylist(), expected, atol=1e-4)


def test_a_model_follows_the_reduced_decoding_of_the_job(spark, tmp_path):
    path = tmp_path / "large.jpg"
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (300, 400, 3), np.uint8)).save(path)
    row = {
        "dataset": "own",
        "photo_id": "a",
        "uri": str(path),
        "content_hash": content_hash(path.read_bytes()),
    }
    vectors = []
    for reduced in (False, True):
        extractor = Extractor(backbone=SETTINGS.features.backbone, size=32, reduced_decoding=reduced)
        vectors.append(features.features(spark.createDataFrame([row]), extractor, 1).first()["vector"])
        columns, (seen,) = observe([CnnVector(extractor, 512)], [path], pictures=True)
        np.testing.assert_allclose(columns["vector"][0].as_py(), vectors[-1], atol=1e-4)
        assert seen.picture[1:] == (400, 300)
    assert not np.allclose(*vectors, atol=1e-4)


def test_rows_that_older_code_made_are_all_computed_again(spark, tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    Image.new("RGB", (50, 40), "red").save(tmp_path / "a.png")
    (tmp_path / "own.jsonl").write_text(json.dumps({"photo": "a.png", "sentence": "Look."}))
    ingest(workspace, [parse_source(f"stories:{tmp_path / 'own.jsonl'}")], SETTINGS)
    plan = Plan(workspace, SETTINGS)
    (stage,) = stages_of(plan, stages.features)
    wrong = plan.tables.read(stage.inputs[0]).to_pylist()[0] | {"vector": [0.0]}
    record = Job(spark, plan, stage).record("old").model_copy(update={"code_version": 1})
    plan.tables.write(stage.output, pa.Table.from_pylist([wrong], stage.output.table.schema), record)
    features.main(Job(spark, plan, stage))
    assert [len(vector) for vector in plan.tables.read(stage.output)["vector"]] == [512]
    assert not stage.is_stale(plan.tables)
