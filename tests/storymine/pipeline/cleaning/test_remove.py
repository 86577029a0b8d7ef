import json

import pytest
from typer.testing import CliRunner

from storymine import InputError, Storyteller
from storymine.cli import app
from storymine.comparing.rating import export_page
from storymine.evaluation.levels import Item
from storymine.evaluation.lineup import Lineup
from storymine.evaluation.reference_sets import ReferenceSet
from storymine.pipeline.cleaning.clean import clean
from storymine.pipeline.cleaning.remove import remove
from storymine.pipeline.status import workspace_status
from storymine.readers.ratings import read_key
from storymine.readers.sample.albums import read_sample
from storymine.schemas import STORIES
from storymine.store.registry import Registry
from storymine.store.tables import Part
from storymine.store.trained import all_trained
from tests.story_files import written
from tests.storymine.pipeline.cleaning.decoding import digests, holders


def sentences_and_ids(workspace, dataset):
    stories = workspace.tables.read(Part(STORIES, dataset)).to_pylist()
    return {
        value.removesuffix(" .")  # pages show no space before a full stop
        for story in stories
        for value in (story["story_id"], story["album_id"], *story["photo_ids"], *story["sentences"])
        if not value.isdigit()
    }


def spread(workspace, stories, photo):
    """Put stories where commands leave text: in a report, a rating page and key, a log and MLflow's tags."""
    story, texts = stories[0], {each["album_id"]: " ".join(each["sentences"]) for each in stories}
    told = written(workspace.folder.parent / "told.json", texts)
    words = (
        f"compare a={told} b={told} --references {told} --no-meteor --workspace {workspace.folder}".split()
    )
    assert CliRunner().invoke(app, words, catch_exceptions=False).exit_code == 0
    items = {story["album_id"]: Item("", tuple(story["photo_ids"]), [])}
    systems = {name: [[texts[story["album_id"]]]] for name in "ab"}
    lineup = Lineup("album", False, ReferenceSet("few", []), items, systems, 0, [])
    rating = export_page(workspace, lineup, lambda names: dict.fromkeys(names, str(photo)), 1, 0, None)
    workspace.logs.mkdir()
    (workspace.logs / "20260101-120000-spark.log").write_text(f"Cannot read {story['photo_ids'][0]}")
    registry = Registry(workspace)
    run_id = all_trained(registry)[0].run_id
    registry.client.set_tag(run_id, "overlap", f"1 photo is in two splits, such as {story['photo_ids'][0]}")
    registry.client.set_tag(run_id, "mlflow.note.content", f"Reference: {story['sentences'][0]}")
    return rating


def test_a_removed_data_sets_sentences_and_ids_are_left_only_in_the_listed_models(stored):
    outside, expected = stored.folder.parent, json.loads((stored.folder.parent / "expected.json").read_text())
    read_sample(outside / "drawn")
    photos = [outside / name for name in expected["photos"]]
    # Both data sets come from the sample, and share some sentences.
    values = sentences_and_ids(stored, "few") - sentences_and_ids(stored, "diary")
    rating = spread(stored, stored.tables.read(Part(STORIES, "few")).to_pylist(), photos[0])
    (report,) = stored.reports.glob("compare-*")
    (report / "my notes.md").write_text("Mine.")
    diary, before = stored.tables.read(Part(STORIES, "diary")), digests(outside)

    found = holders(stored.folder, values)
    kinds = "tables/stories/dataset", "tables/features", "_delta_log", "outcome-", "/references/", "/report/"
    for kind in (*kinds, "mlflow.db", "logs/", "reports/compare", "reports/rating", "rating_keys/"):
        assert any(kind in path for path in found), kind

    removed, cleaned = remove(stored, "few"), clean(stored, history=True, dry_run=False)
    learned = ["models:/storymine-graph-encoder/1", "models:/storymine/1", "models:/storymine/2"]
    assert [each["model"] for each in removed["models"]] == learned
    assert cleaned["models"] == removed["models"]
    assert [run["name"] for run in cleaned["runs"]] == ["pretrain", "width8-lstm8-layers1", "fused", "vscmr"]
    # These models hold single words, and neither a whole sentence nor an id.
    assert holders(stored.folder, values) == set()

    changed = {path for path, _ in before.items() - digests(outside).items()}
    assert all(path.startswith("workspace/") for path in changed)
    assert not any("/models/" in path or "/model/" in path for path in changed)
    assert [path.name for path in report.iterdir()] == ["my notes.md"]
    assert len(read_key(rating.key_file).placements) == 1
    assert stored.tables.read(Part(STORIES, "diary")) == diary
    assert workspace_status(stored)["datasets"].keys() == {"diary", "marked"}
    for uri, told in expected["told"].items():
        tokens = Storyteller.load(uri, workspace=stored.folder).tell(photos).tokens
        assert json.loads(json.dumps(tokens)) == told["tokens"]
    assert clean(stored, history=True, dry_run=False) == cleaned | {"deleted": [], "bytes": 0}


def test_a_storyteller_learned_from_what_its_relation_classifier_learned_from(stored):
    models = {each["model"] for each in remove(stored, "marked")["models"]}
    assert models == {
        "models:/storymine-relations/1",
        "models:/storymine-graph-encoder/1",
        "models:/storymine/1",
    }


def test_an_unknown_name_is_refused_with_the_known_ones(stored):
    with pytest.raises(InputError, match=r"no data set 'fwe'\. It has: diary, few, marked"):
        remove(stored, "fwe")
