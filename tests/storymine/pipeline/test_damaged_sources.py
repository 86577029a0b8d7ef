"""Ingest and `status` in a workspace whose source tables are damaged."""

import json
import os
import shutil

import pytest
from PIL import Image

from storymine.conf.loading import load_settings
from storymine.errors import DamageError
from storymine.ingest.updating import ingest, parse_source, refresh
from storymine.pipeline.status import workspace_status
from storymine.schemas import STORIES
from storymine.store.tables import Part
from storymine.store.workspace import Workspace

SETTINGS = load_settings("demo", [])


def stories(workspace):
    return workspace.tables.read(Part(STORIES)).sort_by([("dataset", "ascending"), ("story_id", "ascending")])


@pytest.fixture
def workspace(tmp_path):
    """Two data sets, of which the older has split shares of its own."""
    workspace = Workspace(tmp_path / "workspace")
    for red, (name, overrides) in enumerate({"older": ["split.test=0.5"], "newer": []}.items()):
        (folder := tmp_path / name).mkdir()
        with (folder / "stories.jsonl").open("w") as file:
            for number in range(6):
                Image.new("RGB", (32, 32), (red, number, 0)).save(folder / f"{number}.png")
                story = {"story_id": str(number), "photos": [f"{number}.png"], "sentences": ["We swam."]}
                print(json.dumps(story), file=file)
        source = parse_source(f"stories:{folder}/stories.jsonl")
        ingest(workspace, [source], load_settings("demo", overrides), name)
    return workspace


@pytest.mark.parametrize(
    "files",
    ["stories/*/*.parquet", "photos/*/*.parquet", "stories/_delta_log/*1.json", "*/_delta_log/*2.json"],
)
def test_every_data_set_that_lost_rows_is_named_and_then_read_again(workspace, files):
    before = stories(workspace)
    for path in workspace.folder.glob(f"tables/{files}"):
        if "captions" not in path.parts:
            os.truncate(path, 30)
    found = workspace_status(workspace)
    assert [fault.split()[3] for fault in found["damaged"]] == ["older", "newer"]
    assert found["stale"][0] == "ingest (newer)"
    refresh(workspace, ["newer"], SETTINGS)
    assert stories(workspace) == before
    assert workspace_status(workspace)["damaged"] == []


def test_a_data_set_whose_source_is_gone_is_named_and_stops_no_other(workspace, tmp_path):
    shutil.rmtree(tmp_path / "older")
    os.truncate(next(workspace.folder.glob("tables/stories/_delta_log/*1.json")), 30)
    refresh(workspace, ["newer"], SETTINGS)
    (fault,) = workspace_status(workspace)["damaged"]
    assert "older is incomplete" in fault and "Put it back" in fault


def test_a_cut_state_file_is_named_with_the_cure(workspace):
    os.truncate(workspace.folder / "workspace.json", 30)
    with pytest.raises(DamageError, match="ingest each data set again"):
        workspace_status(workspace)
