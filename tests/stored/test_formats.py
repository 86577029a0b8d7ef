"""What earlier code stored must open, whole. Add an archive for each new format, and never change one."""

import json
import os
import shutil
import tarfile
from pathlib import Path

import pytest

from storymine import InputError, Storyteller
from storymine.conf.loading import stored_settings
from storymine.pipeline.plan import Plan
from storymine.pipeline.status import workspace_status
from storymine.pipeline.targets import stages_behind, training_inputs
from storymine.pipeline.training import relation_training
from storymine.readers.rule_files import read_rule_file
from storymine.readers.sample.albums import read_sample
from storymine.schemas import STORIES
from storymine.store.registry import Registry
from storymine.store.tables import Part
from storymine.store.trained import all_trained
from storymine.store.workspace import Workspace
from tests.commands import run


@pytest.fixture(scope="module", params=["formats-1.tar.xz"])
def stored(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(Path(__file__).with_name(request.param)) as archive:
        archive.extractall(folder, filter="data")
    expected = json.loads((folder / "expected.json").read_bytes())
    return folder, Workspace(folder / "workspace"), expected


def test_every_table_rule_and_run_is_there_and_only_corrected_tables_are_stale(stored):
    folder, workspace, expected = stored
    status = workspace_status(workspace)
    assert {name: table["rows"] for name, table in status["tables"].items()} == expected["rows"]
    assert "Use --config best" in status["stale"][0]  # the last model learned from text through a bridge
    plan = Plan(workspace, stored_settings(workspace.state().last_settings | {"data": {"train": ["few"]}}))
    outdated = [x for x in stages_behind(plan, *training_inputs(plan)) if not x.is_current(plan.tables)]
    assert {stage.declaration.job for stage in outdated} == {"features", "text_transactions"}
    assert status["datasets"].keys() == expected["state"]["datasets"].keys()
    assert len(read_rule_file(folder / "rules.parquet").rules) == expected["rules"] > 0
    assert [each.uri for each in all_trained(Registry(workspace))] == list(expected["told"])


def test_each_model_tells_the_story_that_it_told(stored):
    folder, workspace, expected = stored
    read_sample(folder / "drawn")
    for uri, told in expected["told"].items():
        story = Storyteller.load(uri, workspace=workspace.folder).tell(
            [folder / x for x in expected["photos"]]
        )
        assert json.loads(json.dumps({"tokens": story.tokens, "concepts": story.concepts})) == told


def test_loading_a_model_unpickles_nothing(stored):
    program = """
import pickle, sys, torch, mlflow.pyfunc, torch_geometric, timm, storymine.telling.storyteller
def refuse(event, arguments):
    if event == "pickle.find_class":
        raise SystemExit(f"unpickled {arguments}")
sys.addaudithook(refuse)
torch.load = None
for uri in sys.argv[1:]:
    print(type(mlflow.pyfunc.load_model(uri).unwrap_python_model().storyteller).__name__)
pickle.loads(pickle.dumps(len))
"""
    _, workspace, expected = stored
    variables = os.environ | {"MLFLOW_TRACKING_URI": Registry(workspace).client.tracking_uri}
    ended = run("python", "-c", program, *expected["told"], env=variables, status=1)
    assert ended.stdout.split() == ["Storyteller"] * 2
    assert ended.stderr.endswith("unpickled ('builtins', 'len')\n")


@pytest.mark.parametrize(
    ("pattern", "now", "later"),
    [
        ("workspace.json", '"format_version": 1', '"format_version": 9'),
        ("checkpoints/*/outcome-*.json", '"format_version": 1', '"format_version": 9'),
        ("tables/stories/_delta_log/*.json", 'formatVersion":"1', 'formatVersion":"9'),
        ("tables/stories/_delta_log/*.json", r"lineage\":1", r"lineage\":9"),
    ],
)
def test_a_newer_format_is_refused(stored, tmp_path, pattern, now, later):
    folder = shutil.copytree(stored[1].folder, tmp_path / "later")
    for path in folder.glob(pattern):
        path.write_text(path.read_text().replace(now, later))
    with pytest.raises(InputError, match=r"format version 9.* Upgrade storymine"):
        plan = Plan(Workspace(folder), stored_settings(stored[1].state().last_settings))
        plan.tables.record(Part(STORIES, "few"))
        relation_training(plan).outcome()
