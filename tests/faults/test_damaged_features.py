import json
import os
from pathlib import Path

import pytest
from PIL import Image

from storymine.conf.loading import load_settings
from storymine.ingest.updating import ingest, parse_source
from storymine.pipeline import stages
from storymine.pipeline.plan import Plan
from storymine.pipeline.targets import stages_of
from storymine.spark_jobs import features
from storymine.spark_jobs.runtime.job import Job
from storymine.store.workspace import Workspace

SETTINGS = load_settings("demo", ["features.size=32"])


@pytest.mark.faults
def test_only_the_photos_of_a_lost_file_are_computed_again(spark, tmp_path):
    colours = ["red", "green"]
    for colour in colours:
        Image.new("RGB", (50, 40), colour).save(tmp_path / f"{colour}.png")
    rows = [{"story_id": colour, "photo": f"{colour}.png", "sentence": "Look."} for colour in colours]
    (tmp_path / "own.jsonl").write_text("\n".join(map(json.dumps, rows)))
    workspace = Workspace(tmp_path / "workspace")
    ingest(workspace, [parse_source(f"stories:{tmp_path / 'own.jsonl'}")], SETTINGS)
    plan = Plan(workspace, SETTINGS)
    tables, (stage,) = plan.tables, stages_of(plan, stages.features)
    features.main(Job(spark, plan, stage))
    vectors, digest = tables.read(stage.output).sort_by("photo_id"), tables.record(stage.output).digest

    lost, kept = Path(tables.uri(stage.output)).glob("*/*.parquet")
    lost.unlink()
    os.truncate(kept.with_name(f".{kept.name}.crc"), 10)
    assert stage.is_stale(tables)
    features.main(Job(spark, plan, stage))
    assert tables.read(stage.output).sort_by("photo_id") == vectors
    assert tables.record(stage.output).digest == digest
    (commit,) = tables.open(stage.output).history(1)
    assert commit["operationMetrics"]["numOutputRows"] == "1"
