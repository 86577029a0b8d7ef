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
from tests.albums import save, scene
from tests.commands import run, storymine_json
from tests.demo import OVERRIDES
from tests.tiny_storyteller import RESNET, save_tiny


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
    assert all(part in done.stderr for part in ("knows nothing of real photos", "by file name", "not photos"))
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
        (["0.png", "--redo", "two"], "numbers of sentences"),
        (["0.png", "--sentence", "Hi."], "needs its number"),
        (["0.png", "--from", "0.png"], "not the JSON"),
        (["0.png", "--model", "latest"], "has no model latest"),
        (["0.png", "--writer", "localhost:11434"], "its model's name"),
    ],
)
def test_what_cannot_be_told_exits_2_with_one_message(tmp_path, arguments, message):
    Image.new("RGB", (8, 8)).save(tmp_path / "0.png")
    (line,) = run("storymine", "tell", *arguments, status=2, cwd=tmp_path).stderr.splitlines()
    assert message in line


def test_many_albums_go_on_past_a_bad_one_resume_and_can_be_redone(tmp_path):
    model, library, output = (
        save_tiny(tmp_path / "model", RESNET.pinned()),
        tmp_path / "library",
        tmp_path / "out",
    )
    for number, name in enumerate(["2023/trip/1.jpg", "2024/trip/1.jpg", "2024/trip/2.jpg"]):
        save(library / name, scene(number))
    (library / "2023" / "zzz").mkdir()
    (library / "2023" / "zzz" / "broken.jpg").write_text("text")
    command = "tell", library, "--model", model, "--output", output
    first = storymine_json(*command)
    assert [len(album["photos"]) for album in first["albums"]] == [1, 2]
    assert [(x["path"], "cannot be read" in x["reason"]) for x in first["rejected"]] == [
        (str(library / "2023/zzz"), True)
    ]
    (other,) = output.glob("trip-*.json")
    assert json.loads(other.read_bytes())["story"] == Storyteller.load(model).tell(library / "2024/trip").text

    written = other.stat().st_mtime_ns
    save(library / "2023/trip/2.jpg", scene(9))
    second = storymine_json(*command)
    assert [len(album["photos"]) for album in second["albums"]] == [2, 2]
    assert other.stat().st_mtime_ns == written and len(list(output.glob("*.html"))) == 2

    redone = storymine_json("tell", "--from", other, "--redo", "2", "--model", model)
    pairs = zip(redone["photos"], first["albums"][1]["photos"], strict=True)
    assert [new["sentence"] == old["sentence"] for new, old in pairs] == [True, False]
