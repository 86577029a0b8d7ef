import json
import os
import shutil
import sys
from itertools import chain

import numpy as np
import pytest
from deltalake import DeltaTable
from mlflow import MlflowClient

from storymine import Storyteller
from storymine.conf.metrics import METRICS
from storymine.readers.sample.albums import THINGS
from storymine.schemas import STORIES
from storymine.store.registry import Registry
from storymine.store.tables import Part
from storymine.store.workspace import Workspace
from tests.commands import run, storymine_json
from tests.demo import DEMO


def albums(folder, split):
    rows = Workspace(folder).tables.read(Part(STORIES)).to_pylist()
    return {row["album_id"]: row["photo_ids"] for row in rows if row["split"] == split}


def told_in_batch(folder, result, tmp_path):
    client = Registry(Workspace(folder)).client
    path = client.download_artifacts(result["run_id"], "stories/test.json", str(tmp_path))
    stories = json.loads((tmp_path / path).read_text())["output_stories"]
    return {tuple(story["photo_sequence"]): story["story_text_normalized"] for story in stories}


def test_the_model_names_what_is_drawn_in_unseen_albums_as_it_did_in_the_batch(demo, tmp_path):
    folder, result = demo
    storyteller = Storyteller.load(result["model"], workspace=folder)
    batch = told_in_batch(folder, result, tmp_path)
    right = []
    for photos in albums(folder, "test").values():
        story = storyteller.tell([folder / "sample" / f"{photo}.jpg" for photo in photos])
        assert " ".join(chain(*story.tokens)) == batch[tuple(photos)]
        for photo, tokens in zip(photos, story.tokens, strict=True):
            right.append(set(tokens) & set(THINGS) == {photo.rpartition("-")[2]})
    assert np.mean(right) > 0.8 > 4 / len(THINGS)


def test_a_second_run_skips_every_stage_and_commits_nothing(demo):
    folder, result = demo
    commits = sorted(folder.glob("tables/**/_delta_log/*.json"))
    again = run("storymine", "run", *DEMO, "--workspace", folder)
    lines = again.stderr.splitlines()
    assert len(lines) >= 12
    assert all("skipped" in line for line in lines)
    assert sorted(folder.glob("tables/**/_delta_log/*.json")) == commits
    for expected in (
        result["model"],
        f"{result['metrics']['cider']:.4f}",
        "synthetic",
        "detr",
        "storymine ui",
    ):
        assert expected in again.stdout


def test_the_run_holds_settings_table_versions_curves_and_scores(demo):
    folder, result = demo
    client = MlflowClient(Registry(Workspace(folder)).uri)
    logged_run = client.get_run(result["run_id"])
    metrics, parameters = logged_run.data.metrics, logged_run.data.params
    assert logged_run.info.status == "FINISHED"
    assert result["metrics"] == {name: metrics[f"test/album/{name}"] for name in METRICS}
    assert {"val/sequence/meteor", "val/concepts/f1", "rules/rules"} <= metrics.keys()
    assert parameters["network.hidden"] == "128"
    assert parameters["table.stories"] == str(DeltaTable(folder / "tables" / "stories").version())
    losses = [point.value for point in client.get_metric_history(result["run_id"], "train/loss")]
    assert losses[-1] < losses[0] / 4


def test_no_spool_outlasts_its_training(demo):
    assert not list(demo[0].glob("checkpoints/*/spool*"))


def test_the_registered_models_hold_no_pickle(demo):
    assert not [path for path in demo[0].glob("mlflow/**/*") if path.suffix in (".pkl", ".pt")]


def test_status_lists_tables_that_any_delta_reader_can_open(demo):
    status = storymine_json("status", "--workspace", demo[0])
    assert status["stale"] == []
    assert status["tables"]["features"]["rows"] == status["tables"]["concepts"]["rows"] == 384
    for table in status["tables"].values():
        assert DeltaTable(table["path"]).protocol().min_reader_version == 1


def test_a_job_runs_alone_under_spark_submit_and_a_threshold_without_rules_is_explained(demo, tmp_path):
    from storymine.spark_jobs import mine_rules
    from storymine.store.downloads.resources import delta_jars

    folder = shutil.copytree(demo[0], tmp_path / "copy")
    arguments = ["--workspace", folder, "--config", "demo", "--set", "rules.min_count=1000"]
    jars = ",".join(jar.as_uri() for jar in delta_jars())
    python = {**os.environ, "PYSPARK_PYTHON": sys.executable}
    run("spark-submit", "--master", "local[2]", "--jars", jars, mine_rules.__file__, *arguments, env=python)
    assert storymine_json("status", "--workspace", folder)["tables"]["rules"]["rows"] == 0
    assert "No rule reaches" in run("storymine", "run", *arguments, status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "--data", "vist:nowhere"], "Cannot open nowhere"),
        (["run", "--set", "training.epoch=1"], "Did you mean 'training.epochs'"),
        (["run", "--data", "stories:own.csv"], "1 missing_photo"),
        (["rules", "explain", "dog", "--html", "own.csv"], "would overwrite own.csv"),
        (["train"], "holds no data set"),
        (["run", "--workspace", "a%20b"], "holds '%20', which Delta Lake cannot use"),
    ],
)
def test_a_fault_in_the_input_exits_2_with_one_message(tmp_path, arguments, message):
    (tmp_path / "own.csv").write_text("photo,sentence\ngone.jpg,Look.\n")
    done = run("storymine", *arguments, status=2, cwd=tmp_path)
    assert message in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr
    assert done.stdout == ""
