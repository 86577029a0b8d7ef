"""A few of the sample's albums, and the tables that local mode makes of them."""

import csv

import pytest

from storymine.conf.loading import load_settings
from storymine.pipeline.plan import Plan
from storymine.pipeline.running import update_tables
from storymine.schemas import STORIES
from storymine.store.tables import Part
from storymine.store.workspace import Workspace
from tests.cluster.tables import FROM_TEXT, OVERRIDES, WEIGHTED
from tests.commands import run


@pytest.fixture(scope="session")
def stories_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    run("storymine", "ingest", "sample", "--workspace", folder)
    stories = Workspace(folder).tables.read(Part(STORIES)).sort_by("story_id").to_pylist()
    albums = sorted({story["album_id"] for story in stories})[::4]
    with (folder / "few.csv").open("w") as file:
        rows = csv.writer(file)
        rows.writerow(["story_id", "album_id", "photo", "sentence"])
        for story in (each for each in stories if each["album_id"] in albums):
            for photo, sentence in zip(story["photo_ids"], story["sentences"], strict=True):
                rows.writerow([story["story_id"], story["album_id"], f"sample/{photo}.jpg", sentence])
    prose = (" ".join(story["sentences"]) for story in stories if story["album_id"] not in albums)
    (folder / "diary.txt").write_text("\n".join(list(prose)[::5]))
    return folder / "few.csv"


@pytest.fixture(scope="session")
def source(stories_file):
    return f"stories:{stories_file}"


@pytest.fixture(scope="session")
def diary(stories_file):
    return f"text:{stories_file.with_name('diary.txt')}"


def _in_local_mode(folder, sources, overrides):
    run("storymine", "ingest", *sources, "--workspace", folder)
    plan = Plan(Workspace(folder), load_settings("demo", overrides))
    update_tables(plan, "training", lambda event: None)
    return plan


@pytest.fixture(scope="session")
def local(source, tmp_path_factory):
    return _in_local_mode(tmp_path_factory.mktemp("local"), [source], OVERRIDES)


@pytest.fixture(scope="session")
def local_weighted(source, tmp_path_factory):
    return _in_local_mode(tmp_path_factory.mktemp("local"), [source], WEIGHTED)


@pytest.fixture(scope="session")
def local_from_text(diary, tmp_path_factory):
    return _in_local_mode(tmp_path_factory.mktemp("local"), [diary], FROM_TEXT)
