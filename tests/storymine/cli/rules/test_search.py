import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from safetensors.numpy import save_file
from typer.testing import CliRunner

from storymine.cli import app
from storymine.conf.loading import load_settings
from storymine.errors import InputError
from storymine.evidence.rules import MinedRules
from storymine.ingest.transactions import import_transactions
from storymine.pipeline import stages
from storymine.pipeline.plan import Plan
from storymine.pipeline.targets import remember, stages_of
from storymine.reports.rule_files import write_rule_file
from storymine.store.lineage import Record
from storymine.store.workspace import Workspace
from storymine.telling.bundle import Bundle
from storymine.vision.extractor import Extractor
from tests.rule_workspaces import MARKUP, RESNET, SETTINGS, mined_workspace, rule_set
from tests.tiny_storyteller import save_tiny


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return mined_workspace(tmp_path_factory.mktemp("mined"))


def printed(workspace, *arguments):
    arguments = ["rules", *map(str, arguments), "--workspace", str(workspace.folder)]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def rules(workspace, *arguments):
    return json.loads(printed(workspace, *arguments, "--json"))


def test_the_last_rules_are_listed_and_searched(workspace):
    listed = rules(workspace, "list", "--limit", 1)
    assert (listed["total"], listed["photo_size"], listed["top_k"]) == (3, 64, 3)
    assert listed["rules"] == rule_set(source="x@01234567").rules.to_pylist()[:1]
    assert "1 + 2 dog 3 of 4 0.75" in " ".join(printed(workspace, "list", "DOG").split())
    assert "Near words: dog." in printed(workspace, "list", "dogs")


def test_a_models_rules_are_listed(workspace, tmp_path):
    tiny = Bundle.load(save_tiny(tmp_path / "tiny", Extractor(backbone="own", revision="abc")))
    mined = MinedRules(rule_set().rules.drop_columns("source"), top_k=7)
    replace(tiny, model="vscmr", evidence={**tiny.evidence, "rules": mined}).save(tmp_path / "model")
    listed = rules(workspace, "list", "cat", "--model", tmp_path / "model")
    assert (listed["total"], listed["revision"], listed["top_k"]) == (1, "abc", 7)


def test_exported_and_merged_rules_keep_their_sources(workspace, tmp_path):
    rules(workspace, "export", tmp_path / "a.csv", "--source", "first")
    merged = rules(workspace, "merge", tmp_path / "a.csv", workspace.folder, "-o", tmp_path / "b.parquet")
    assert merged["sources"] == {"first": 3, "x@01234567": 3}
    assert rules(workspace, "list", "dog", "--file", merged["path"])["total"] == 2
    assert rules(workspace, "list", "--best", "--file", merged["path"])["total"] == 3


def test_only_training_photos_with_the_channels_and_the_word_support_a_rule(workspace, page):
    explained = rules(workspace, "explain", "Dog", "--photos", 2)
    assert [photo["photo_id"] for photo in explained["rules"][0]["photos"]] == ["a", "b", "c"]
    assert explained["notes"] == []
    page.goto(Path(explained["page"]).as_uri())
    assert page.locator(".whole figcaption").all_inner_texts() == ["two dogs .\na", "two dogs .\nc"]
    assert page.locator(".channel figcaption").all_inner_texts() == ["channel 1", "channel 2"] * 2
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 10
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    page.goto(Path(rules(workspace, "explain", MARKUP)["page"]).as_uri())
    assert MARKUP in page.inner_text("h1")
    assert not page.locator("script").count()


def test_weighted_rules_are_shown_until_others_are_mined(tmp_path):
    workspace = mined_workspace(tmp_path)
    plan = Plan(workspace, load_settings(None, [*SETTINGS, "concepts.method=weighted"]))
    (stage,) = stages_of(plan, stages.weighted_rules)
    rule = {"word": "dog", "weight": 0.25, "base": 0.1, "count": 3, "antecedent_count": 4}
    rows = [rule | {"channel": 2, "threshold": 1.5, "fold": fold} for fold in (None, 0)]
    rows.append(rule | {"channel": 1, "threshold": 1, "count": 1})
    record = Record(digest="abc", inputs=[*map(plan.tables.snapshot, stage.inputs)])
    plan.tables.write(stage.output, pa.Table.from_pylist(rows, stage.output.table.schema), record)
    remember(plan, stage.output)

    assert rules(workspace, "list")["total"] == 2
    assert "0.25 × (2 above 1.5) dog 3 of 4 0.75" in " ".join(printed(workspace, "list").split())
    explained = rules(workspace, "explain", "dog")
    assert [[p["photo_id"] for p in each["photos"]] for each in explained["rules"]] == [["a", "b", "c"], []]
    assert "the channel exceeds 1.5" in Path(explained["page"]).read_text(encoding="utf-8")
    with pytest.raises(InputError, match="These are weighted rules"):
        printed(workspace, "export", tmp_path / "a.csv")
    remember(plan, stages.rules(plan))
    assert rules(workspace, "list")["total"] == 3


def test_photos_that_are_gone_or_changed_are_named(tmp_path):
    workspace = mined_workspace(tmp_path)
    (tmp_path / "a.png").unlink()
    (tmp_path / "c.png").write_text("another")
    gone, changed = rules(workspace, "explain", "dog", "--photos", 2)["notes"]
    assert gone.endswith("a.png cannot be read.") and "c.png has changed" in changed


@pytest.mark.parametrize(
    ("top_k", "photos", "note"),
    [(3, 3, "each rule's source"), (4, 0, "no transactions with these rules' channels")],
)
def test_a_files_rules_get_photos_only_where_channels_agree(workspace, tmp_path, top_k, photos, note):
    own = rule_set([([2], "dog", 9, 9)], channels=replace(RESNET, top_k=top_k))
    write_rule_file(own, tmp_path / "a.csv")
    explained = rules(workspace, "explain", "dog", "--file", tmp_path / "a.csv")
    assert len(explained["rules"][0]["photos"]) == photos
    assert note in explained["notes"][0]


def test_imported_transactions_are_explained_without_pictures(tmp_path):
    (tmp_path / "own.jsonl").write_text('{"photo_id": "a", "channels": [1, 2], "words": ["dog"]}')
    workspace = Workspace(tmp_path)
    name = import_transactions(workspace, tmp_path / "own.jsonl")
    plan = Plan(workspace, load_settings(None, [f"data.mine={name}"]))
    (stage,) = stages_of(plan, stages.mine_rules)
    record = Record(digest="abc", inputs=[*map(plan.tables.snapshot, stage.inputs)])
    plan.tables.write(stage.output, rule_set().rules.drop_columns("source"), record)
    remember(plan, stage.output)

    explained = rules(workspace, "explain", "dog")
    assert explained["rules"][0]["photos"] == [{"dataset": name, "photo_id": "a"}]
    assert "No pictures" in Path(explained["page"]).read_text(encoding="utf-8")
    exported = rules(workspace, "export", tmp_path / "a.csv")
    assert (exported["sources"], exported["backbone"], exported["top_k"]) == ({"own@abc": 3}, None, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["explain", "dogs"], "No rule gives 'dogs'. Near words: dog"),
        (["list", "--file", "a.csv", "--model", "1"], "not both"),
        (["list", "--file", "nowhere.csv"], r"Cannot read nowhere\.csv"),
        (["export", "rules.xlsx"], r"ends in \.csv or \.parquet"),
        (["merge", "a.csv", "-o", "b.csv"], "at least two"),
    ],
)
def test_a_fault_in_the_input_has_one_message(workspace, arguments, message):
    with pytest.raises(InputError, match=message):
        printed(workspace, *arguments)


def test_a_workspace_without_rules_says_how_to_get_some(tmp_path):
    with pytest.raises(InputError, match=r"holds no rules\. Mine some"):
        printed(Workspace(tmp_path), "list")


def test_a_word_without_rules_is_explained_by_the_source_that_gives_it(workspace, tmp_path):
    assert "a seen word" in printed(workspace, "explain", "Lighthouse")
    recipe = {"class_names": 1, "detection": None, "classes": ["mortarboard", "academic gown"]}
    model = save_tiny(tmp_path / "model", Extractor(backbone=RESNET.backbone, size=64))
    (model / "bridge.json").write_text(json.dumps(recipe))
    save_file({"map": np.zeros(1)}, model / "bridge.safetensors")
    manifest = json.loads((model / "storyteller.json").read_bytes())
    manifest["evidence"].append({"kind": "bridge", "config": {}})
    (model / "storyteller.json").write_text(json.dumps(manifest))
    assert "class “academic gown”" in rules(workspace, "explain", "gown", "--model", model)["notes"][0]
