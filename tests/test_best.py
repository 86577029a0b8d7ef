"""The `best` preset with a small writer, from real albums and a diary to stories about raw photos."""

import json

import pytest

from storymine import Storyteller
from storymine.store.registry import Registry
from storymine.store.trained import find_trained
from storymine.store.workspace import Workspace
from tests.commands import storymine_json
from tests.seen import SMALL_WRITER, drawn

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("seen")]
# Only sizes differ from the preset's own, so that every stage and part of it runs.
SMALL = [
    f"language.model={SMALL_WRITER}",
    "seen.words=a red roof",
    "training={epochs: 1, share: 0.2, batch_size: 4}",
    "data.score=vist-mini",
    "evaluation={albums: 2, score_test: false}",
]
SETS = ["--config", "best", *(part for override in SMALL for part in ("--set", override))]
# These words are in no story of the real albums.
DIARY = "We took the sailboat out as a skipper {}. Later we came home to the house again."


@pytest.fixture(scope="module")
def best(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("best")
    (folder / "diary.txt").write_text("\n".join(DIARY.format(f"on day {n}") for n in range(30)))
    sources = ["--data", f"vist:{data / 'vist-mini'}", "--data", f"text:{folder / 'diary.txt'}"]
    here = ["--workspace", folder / "workspace"]
    return here, storymine_json("run", *sources, *SETS, *here)


def test_the_registered_model_has_trained_adapters_and_tells_what_it_was_scored_on(best, data):
    here, printed = best
    trained = find_trained(Registry(Workspace(here[1])), printed["run_id"])
    assert trained.name == "best" and 0 < trained.figures["val/loss"] < 5
    with trained.fetched("stories/val.json") as path:
        scored = json.loads(path.read_bytes())["output_stories"]
    assert len({each["album_id"] for each in scored}) == 2
    storyteller, names = Storyteller.load(workspace=here[1]), scored[0]["photo_sequence"]
    photos = [data / "vist-mini" / "images" / f"{name.rpartition('/')[2]}.jpg" for name in names]
    story = storyteller.tell(photos)
    assert " ".join(word for words in story.tokens for word in words) == scored[0]["story_text_normalized"]
    weights = storyteller._bundle.writer.adapters.weights
    assert all(weight.any() for weight in weights.values())


def test_rules_from_text_alone_read_as_words_and_fire_on_a_photo(best, tmp_path, page):
    here, _ = best
    for source in ([], ["--model", "latest"]):
        (rule,) = storymine_json("rules", "list", "skipper", *source, *here)["rules"]
        assert (rule["premise"], rule["confidence"]) == ("a sailboat", 1)
    storymine_json("rules", "export", tmp_path / "rules.csv", *here)
    assert storymine_json("rules", "list", "skipper", "--file", tmp_path / "rules.csv")["rules"][0]["premise"]
    assert storymine_json("rules", "explain", "skipper", *here)["rules"][0]["photos"]
    (tmp_path / "boat.png").write_bytes(drawn("sailboat"))
    storymine_json("tell", tmp_path / "boat.png", "--html", tmp_path / "why.html", *here)
    page.goto((tmp_path / "why.html").as_uri())
    page.click("#why > summary")
    page.locator(".concepts label", has_text="skipper").click()
    assert page.locator(".statement h3").inner_text() == "a sailboat ⇒ skipper"


def test_the_commonest_nouns_that_the_vocabulary_lacks_are_suggested(best):
    words = storymine_json("words", *best[0])["words"]
    assert next(iter(words)) == "skipper" and not {"sailboat", "house", "day"} & set(words)


def test_without_adapters_the_model_keeps_examples(best):
    here, _ = best
    sets = [*SETS, "--set", "language={lora: false, examples: 1}", "--set", "name=starter"]
    uri = storymine_json("train", *sets, *here)["model"]
    writer = Storyteller.load(uri, workspace=here[1])._bundle.writer
    assert writer.adapters is None and writer.config.library
    compared = storymine_json("compare", "1", "starter", "--level", "sequence", "--no-meteor", *here)
    assert {each["name"] for each in compared["systems"]} == {"best v1", "starter v2"}
    assert any("These are validation stories" in note for note in compared["notes"])
