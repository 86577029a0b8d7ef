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
    assert list(Storyteller.load(tmp_path / "model")._bundle.evidence) == ["cnn", "seen_words"]


@seen
@pytest.mark.slow
def test_the_preset_goes_through_spark_and_the_registry_and_tells_what_it_was_scored_on(tmp_path):
    from storymine.store.registry import Registry
    from storymine.store.trained import find_trained
    from tests.seen import SMALL_WRITER

    rows = []
    for split, subject in {"train": "page", "val": "sailboat", "test": "house"}.items():
        (tmp_path / f"{subject}.png").write_bytes(drawn(subject))
        rows.append({"photos": [f"{subject}.png"], "sentences": [f"We saw a {subject}."], "split": split})
    (tmp_path / "few.jsonl").write_text("\n".join(map(json.dumps, rows)))
    sets = ["--set", f"language.model={SMALL_WRITER}", "--set", "seen.words=a red roof"]
    here = ["--workspace", tmp_path / "workspace"]
    trained = storymine_json(
        "run", "--config", "starter", "--data", f"stories:{tmp_path / 'few.jsonl'}", *sets, *here
    )
    with find_trained(Registry(Workspace(here[1])), trained["run_id"]).fetched("stories/test.json") as path:
        (scored,) = json.loads(path.read_bytes())["output_stories"]
    story = Storyteller.load(workspace=here[1]).tell([tmp_path / "house.png"])
    assert " ".join(story.tokens[0]) == scored["story_text_normalized"]
    assert any("house" in word or "roof" in word for word in story.concepts[0])
