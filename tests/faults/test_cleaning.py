"""Whole runs before and after `clean`, with the files that Spark and DeepSpeed really write."""

import json
import os
import sys
from pathlib import Path

import pytest

from storymine.readers.sample.albums import read_sample
from storymine.schemas import STORIES
from storymine.store.registry import Registry
from storymine.store.tables import Part
from storymine.store.workspace import Workspace
from tests.cluster.servers import LOOPBACK, free_port, started
from tests.commands import run, storymine_json
from tests.faults.runs import arguments, done
from tests.storymine.pipeline.cleaning.decoding import holders

pytestmark = pytest.mark.faults
SETTINGS = ["model=vscmr", "training.epochs=1", "rules.top_k=4"]


def test_runs_go_on_after_each_kind_of_cleaning_and_removed_rows_are_in_no_file(tmp_path):
    folder, file = tmp_path / "workspace", tmp_path / "people.jsonl"
    stories = list({each.album_id: each for each in read_sample(tmp_path).stories}.values())[:12]
    rows = [
        {
            "story_id": f"person-{number:02}",
            "photos": [f"{name}.jpg" for name in story.photo_ids],
            "sentences": [*story.sentences[:-1], f"my number is 555{number:02} ."],
            "split": ("val", "test", "train", "train")[number % 4],
        }
        for number, story in enumerate(stories)
    ]

    def stages(*overrides):
        return done(
            run("storymine", *arguments(folder, *SETTINGS, *overrides, data=[f"stories:{file}"])).stderr
        )

    def storymine(*words):
        return storymine_json(*words, "--workspace", folder)

    file.write_text("\n".join(map(json.dumps, rows)))
    assert "features" in stages()
    assert {"logs", "resume checkpoint"} <= {each["what"] for each in storymine("clean")["deleted"]}
    assert stages() == []
    assert stages("decoding.no_repeat=3") == ["train"]

    # One person in each split asks to be removed.
    theirs = ["person-00", "person-01", "person-02", "number is 55500", "number is 55501", "number is 55502"]
    theirs += [photo for story in stories[:3] for photo in story.photo_ids]
    file.write_text("\n".join(map(json.dumps, rows[3:])))
    storymine("ingest", f"stories:{file}")
    assert holders(folder, theirs)
    listed = [each["model"] for each in storymine("clean", "--history")["models"]]
    assert listed == ["models:/storymine/1", "models:/storymine/2"]
    assert holders(folder, theirs) == set()

    assert {"features", "train"} < set(stages())
    assert [each["model"] for each in storymine("clean", "--history")["models"]] == listed
    assert stages() == []

    storymine("remove", "people")
    storymine("clean", "--history")
    photos = [photo for story in stories for photo in story.photo_ids]
    assert holders(folder, ["person-", "number is 555", *photos]) == set()
    assert storymine("tell", tmp_path / rows[0]["photos"][0])


def test_on_a_shared_server_only_the_workspaces_own_runs_lose_their_references(tmp_path, monkeypatch):
    def logged(name):
        """A run with the artifacts and the tag that a training on the sample leaves."""
        workspace = Workspace(tmp_path / name)
        run("storymine", "ingest", "sample", "--workspace", workspace.folder)
        read = workspace.tables.snapshot(Part(STORIES, "sample")).model_dump()
        training = Registry(workspace).new_run("baseline", {})
        training.log_json({"root": workspace.tables.root, "read": [read]}, "tables.json")
        training.log_json(["synthetic000"], "references/val.json")
        training.tag(overlap="such as synthetic000")
        return training

    port, variables = (
        free_port(),
        os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"},
    )
    command = [Path(__file__).parents[2] / "mlflow" / "serve", tmp_path / "server", "--port", port]
    with started(command, tmp_path / "log", "Uvicorn running on", env=variables):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://{LOOPBACK}:{port}")
        mine, theirs = logged("mine"), logged("theirs")
        storymine_json("remove", "sample", "--workspace", tmp_path / "mine")
        storymine_json("clean", "--history", "--workspace", tmp_path / "mine")
        tagged = ["overlap" in each.registry.client.get_run(each.id).data.tags for each in (mine, theirs)]
    assert tagged == [False, True]
    (left,) = holders(tmp_path / "server" / "artifacts", ["synthetic000"])
    assert theirs.id in left
