import json

import pytest

from storymine import InputError, Storyteller
from storymine.store.workspace import Workspace
from storymine.telling.finding import found_storyteller
from tests.commands import run, storymine_json
from tests.seen import drawn, small_starter

PHOTOS = [drawn("house"), drawn("sailboat")]
seen = pytest.mark.xdist_group("seen")


@seen
def test_any_word_can_be_required_in_its_own_case_and_a_forbidden_one_is_never_written():
    story = Storyteller(small_starter()).tell(PHOTOS, require=["Banff", "Aunt Zoë"], forbid=["house", "the"])
    assert "Banff" in story.text and "Aunt Zoë" in story.text
    assert not {"house", "houses", "the"} & {token for tokens in story.tokens for token in tokens}


@seen
def test_a_seed_decides_the_story_and_alternatives_differ():
    storyteller = Storyteller(small_starter())
    story = storyteller.tell(PHOTOS, seed=1, alternatives=1)
    assert storyteller.tell(PHOTOS, seed=1).text == story.text != storyteller.tell(PHOTOS, seed=2).text
    assert len(story.alternatives) == 1 and story.alternatives[0] != story.text


@seen
def test_a_saved_starter_tells_the_same_story_on_the_command_line_with_a_page(tmp_path, page):
    small_starter().save(tmp_path / "model")
    for number, photo in enumerate(PHOTOS):
        (tmp_path / f"{number}.png").write_bytes(photo)
    paths = sorted(tmp_path.glob("*.png"))
    told = storymine_json("tell", *paths, "--model", tmp_path / "model", "--html", tmp_path / "why.html")
    story = Storyteller(small_starter()).tell(paths)
    assert (told["story"], told["title"]) == (story.text, story.title)
    page.goto((tmp_path / "why.html").as_uri())
    page.click("#why > summary")
    assert page.text_content("h1") == story.title
    assert page.locator("#photo-1 figcaption").inner_text() == "Where “a house” is seen"


def test_without_a_workspace_the_default_is_the_starter_and_nothing_is_made(tmp_path):
    with found_storyteller(Workspace(tmp_path / "workspace"), None) as (folder, name):
        assert (name, json.loads((folder / "storyteller.json").read_bytes())["model"]) == ("starter", "seen")
    assert list(tmp_path.iterdir()) == []


def test_a_model_of_the_synthetic_sample_is_not_the_default_and_takes_no_style(demo):
    with found_storyteller(Workspace(demo[0]), None) as (_, name):
        assert name == "starter"
    with pytest.raises(InputError, match="takes no style"):
        Storyteller.load("latest", workspace=demo[0]).tell(PHOTOS, style="dry")


def test_the_starter_is_exported_as_an_mlflow_model(tmp_path):
    run("storymine", "export", "starter", "model", cwd=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert (tmp_path / "model" / "MLmodel").is_file()
    assert list(Storyteller.load(tmp_path / "model")._bundle.evidence) == ["seen_words"]
