import json
import shutil
from itertools import chain

import pytest
from PIL import Image

from storymine import Storyteller
from storymine.conf.loading import load_settings
from storymine.pipeline import stages
from storymine.pipeline.plan import Plan
from storymine.schemas import STORIES
from storymine.store.tables import Part
from storymine.store.workspace import Workspace
from tests.commands import run
from tests.demo import OVERRIDES


def test_an_exported_model_gives_a_folder_the_batchs_concepts_graphs_and_story(demo, tmp_path, page):
    plan = Plan(Workspace(demo[0]), load_settings("demo", OVERRIDES))
    concepts, graphs = (
        {row["photo_id"]: row for row in plan.tables.read(part).to_pylist()}
        for part in (stages.concepts(plan, "sample"), stages.scene_graphs(plan, "sample"))
    )
    stories = [
        row["photo_ids"]
        for row in plan.tables.read(Part(STORIES, "sample")).to_pylist()
        if row["split"] == "test"
    ]
    photos = max(sorted(stories), key=lambda names: sum(len(graphs[name]["relations"]) for name in names))
    (album := tmp_path / "my album").mkdir()
    for number, name in enumerate(photos, 8):
        shutil.copy(demo[0] / "sample" / f"{name}.jpg", album / f"<script>é {number}.JPG")
    (album / "Thumbs.db").touch()

    run("storymine", "export", "latest", tmp_path / "model", "--workspace", demo[0])
    done = run("storymine", "tell", album, "--model", "model", "--html", "why.html", "--json", cwd=tmp_path)
    told = json.loads(done.stdout)
    assert not (tmp_path / "workspace").exists()
    assert all(part in done.stderr for part in ("knows nothing of real photos", "by file name", "Thumbs.db"))
    for name, photo in zip(photos, told["photos"], strict=True):
        assert photo["concepts"] == [each["word"] for each in concepts[name]["concepts"]]
        assert photo["objects"] == [each["label"] for each in graphs[name]["objects"]]
        for ours, theirs in zip(
            chain(*photo["graph"].values()), graphs[name]["objects"] + graphs[name]["relations"], strict=True
        ):
            assert all(value == pytest.approx(theirs[key], abs=1e-3) for key, value in ours.items())
    # test_run holds this API against the batch's stories.
    assert told["story"] == Storyteller.load("latest", workspace=demo[0]).tell(album).text
    assert told["story"][0].isupper()
    assert " ." not in told["story"]
    page.goto((tmp_path / "why.html").as_uri())
    assert all(
        text in page.locator("body").text_content()
        for text in (told["photos"][0]["sentence"], "<script>é 8.JPG")
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gone.jpg"], "no photo or folder gone.jpg"),
        (["."], "not 33. --pick"),
        (["0.png", "--model", "latest"], "has no model latest"),
        (["0.png", "--writer", "localhost:11434"], "its model's name"),
    ],
)
def test_what_cannot_be_told_exits_2_with_one_message(tmp_path, arguments, message):
    for number in range(33):
        Image.new("RGB", (8, 8)).save(tmp_path / f"{number}.png")
    (line,) = run("storymine", "tell", *arguments, status=2, cwd=tmp_path).stderr.splitlines()
    assert message in line
