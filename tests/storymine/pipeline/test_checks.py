import json
from pathlib import Path

import pytest
from PIL import Image

from storymine.conf.settings import Settings
from storymine.errors import InputError
from storymine.ingest.updating import ingest, parse_source
from storymine.pipeline.checks import check_rejects, check_storyteller, lone_albums
from storymine.pipeline.overlap import Overlap, plan_overlap
from storymine.pipeline.plan import Plan
from storymine.readers.documents import MAX_TEXT_BYTES
from storymine.store.workspace import Workspace
from tests.commands import run


def ingested(folder, *rows, **settings):
    """A photo's first letter decides its bytes, and one that starts with x is missing."""
    for name in {name for name, _ in rows if name[0] != "x"}:
        Image.new("RGB", (8, 6), (ord(name[0]), 0, 0)).save(folder / f"{name}.png")
    lines = (
        json.dumps({"photos": [f"{name}.png"], "sentences": ["Hi."], "split": split}) for name, split in rows
    )
    (folder / "trip.jsonl").write_text("\n".join(lines))
    workspace = Workspace(folder / "workspace")
    ingest(workspace, [parse_source(f"stories:{folder / 'trip.jsonl'}")], Settings())
    return Plan(workspace, Settings(**settings))


def test_photos_that_are_trained_on_and_judged_are_found_by_id_and_by_content(tmp_path):
    rows = [("a", "train"), ("b", "train"), ("c", "val"), ("c2", "test")]
    assert plan_overlap(ingested(tmp_path, *rows)) is None
    assert plan_overlap(ingested(tmp_path, *rows, ("a", "test"), ("a", "val"), ("b2", "test"))) == Overlap(
        1, 1, ["trip/a", "trip/b2 is trip/b"]
    )


def test_a_run_stops_only_past_the_allowed_share_of_rejected_stories(tmp_path):
    rows = [(name, "train") for name in "abcx"]
    check_rejects(ingested(tmp_path, *rows, max_rejected=0.25))
    with pytest.raises(InputError, match=r"1 of the 4 stories of trip .* allows 20%.* 1 missing_photo"):
        check_rejects(ingested(tmp_path, *rows))


@pytest.mark.parametrize(
    ("rows", "empty"), [([("a", "val")], "train"), ([("a", "train"), ("x", "val")], "val")]
)
def test_an_empty_split_is_named_before_any_job(tmp_path, rows, empty):
    with pytest.raises(InputError, match=f"The {empty} split of trip has no usable story"):
        check_storyteller(ingested(tmp_path, *rows, model="baseline"))


def test_a_split_of_one_album_gets_a_warning(tmp_path):
    (warning,) = lone_albums(ingested(tmp_path, ("a", "train"), ("b", "val"), ("c", "val"), ("d", "test")))
    assert warning.startswith("The test split is one album")


def test_a_text_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_TEXT_BYTES + 1)
    with pytest.raises(InputError, match="the limit for a text file is 4"):
        ingest(Workspace(tmp_path), [parse_source(f"stories:{tmp_path / 'huge.csv'}")], Settings())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that is always full")
def test_a_full_disk_gets_one_message_and_costs_nothing_that_was_stored(tmp_path):
    workspace = ingested(tmp_path, ("a", "train")).workspace
    before = workspace.state()
    (workspace.folder / ".workspace.json.partial").symlink_to("/dev/full")
    arguments = ["ingest", f"stories:{tmp_path / 'trip.jsonl'}", "--workspace", workspace.folder]
    message = run("storymine", *arguments, status=2).stderr
    assert "The disk is full" in message and "Traceback" not in message
    assert workspace.state() == before
