from dataclasses import replace

import pytest

from storymine.conf.loading import load_settings
from storymine.errors import InputError
from storymine.pipeline import running, stages
from storymine.pipeline.plan import Plan
from storymine.pipeline.rules.choosing import find_rules
from storymine.pipeline.status import workspace_status
from storymine.pipeline.targets import TARGETS, spark_stages, stages_of, training_inputs
from storymine.reports.rule_files import write_rule_file
from storymine.rules.rule_set import merge
from storymine.schemas import RULES
from storymine.store.lineage import fingerprint
from tests.rule_workspaces import MINED, RESNET, SETTINGS, empty_workspace, mined_workspace, rule_set


@pytest.fixture
def file(tmp_path):
    sets = [(name, rule_set(source=name, channels=replace(RESNET, revision="abc"))) for name in "ab"]
    write_rule_file(merge(sets), tmp_path / "rules.csv")
    return tmp_path / "rules.csv"


def plan_with(workspace, file, *overrides):
    return Plan(workspace, load_settings(None, [*SETTINGS, f"rules.file={file}", *overrides]))


def test_a_file_takes_the_place_of_mining_and_of_leak_free_concepts(tmp_path, file):
    planned = spark_stages(plan_with(empty_workspace(tmp_path), file), "training")
    jobs = [stage.declaration.job for stage in planned]
    assert jobs == ["features", "image_transactions", "concepts", "text_transactions"]


@pytest.mark.parametrize("preset", ["cpu", "fused"])
def test_a_preset_takes_weighted_rules_unless_it_is_given_a_file(tmp_path, file, preset):
    workspace = empty_workspace(tmp_path)
    assert "weighted_rules" in Plan(workspace, load_settings(preset)).evidence
    assert "rules" in Plan(workspace, load_settings(preset, [f"rules.file={file}"])).evidence


def test_the_setting_leaves_the_key_of_mined_rules_alone(tmp_path):
    (stage,) = stages_of(Plan(empty_workspace(tmp_path), load_settings()), stages.mine_rules)
    upstream = sorted((part.path, "x") for part in stage.inputs)
    assert stage.output.key == fingerprint([{"min_count": 3, "min_confidence": 0.6}, upstream])


def test_imported_rules_keep_their_sources_and_go_stale_with_the_file(tmp_path, file, monkeypatch):
    monkeypatch.setattr(running, "launch_spark", lambda *_: None)
    workspace = mined_workspace(tmp_path)

    def imported():
        running.update_tables(plan := plan_with(workspace, file), "training", lambda event: None)
        assert plan.tables.read(stages.rules(plan)).schema == RULES.schema
        return stages.concepts(plan, "x"), plan.tables.snapshot(stages.rules(plan)).digest

    concepts, digest = imported()
    assert find_rules(workspace).rule_set.sources == {"a": 3, "b": 3}
    assert workspace_status(workspace)["stale"] == ["concepts (x)", "train"]

    header, *rows = file.read_text().splitlines()
    file.write_text("\n".join([header.upper(), *reversed(rows)]))
    assert imported()[1] == digest

    write_rule_file(rule_set(MINED[:1]), file)
    assert workspace_status(workspace)["stale"] == ["import_rules", "concepts (x)", "train"]
    assert {concepts, digest}.isdisjoint(imported())


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("features.backbone=vit", r"data set x differ in backbone \(resnet18\.a1_in1k and vit\)"),
        ("features.size=224", r"photo size \(64 and 224\)"),
        ("rules.top_k=10", r"top_k \(3 and 10\)"),
        ("data.mine=y", r"Set it or data\.mine"),
        ("rules.file=nowhere.csv", r"Cannot read rules\.file, .*nowhere\.csv"),
    ],
)
def test_a_file_that_does_not_suit_is_refused_before_any_stage(tmp_path, file, override, message):
    with pytest.raises(InputError, match=message):
        training_inputs(plan_with(empty_workspace(tmp_path), file, override))


def test_vectors_of_another_revision_are_refused(tmp_path, file):
    with pytest.raises(InputError, match=r"revision \(abc and def\)"):
        training_inputs(plan_with(mined_workspace(tmp_path, "def"), file))


@pytest.mark.parametrize("target", ["rules", "sweep"])
def test_mining_is_refused_while_a_file_is_set(tmp_path, file, target):
    with pytest.raises(InputError, match=r"rules\.file=null"):
        TARGETS[target](plan_with(empty_workspace(tmp_path), file))
