"""One small study on two ranks, with parts from another package, and what becomes of its models."""

import json
import os
import shutil
from itertools import chain
from pathlib import Path

import pytest

from storymine import Storyteller
from storymine.comparing.promotion import promote
from storymine.comparing.systems import Choices, line_up_systems
from storymine.errors import InputError
from storymine.evaluation.comparison import compare
from storymine.store.registry import Registry
from storymine.store.trained import find_trained
from storymine.store.workspace import Workspace
from tests.commands import run

pytestmark = pytest.mark.slow
OUTSIDE = Path(__file__).parents[3] / "examples" / "own_model"
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(OUTSIDE)}
STUDY = """
title: Small
config: small.yaml
seeds: [0, 1]
metric: cider
variants:
  plain: {model: regions, network.attention: additive}
  graphs:
    model: fused
    network.encoder: own_parts:GatedEncoder
    network.attention: own_parts:CosineAttention
    network.decoder: own_parts:LSTMDecoder
sizes: [{share: 0.1, set: {training.epochs: 1}}, {share: 0.5, seeds: 1, set: {training.repeats: 2}}]
published:
  scores: {source: a test, columns: [METEOR], rows: {"plain, 10%": [35.5%]}}
"""
SETTINGS = """
extends: demo
training: {epochs: 3}
relations: {batch_size: 32}
pretraining: {encoder: transformer, epochs: 1, widths: [16]}
deepspeed: {ranks: 2}
"""


@pytest.fixture(scope="module")
def studied(demo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    workspace = Workspace(shutil.copytree(demo[0], folder / "copy"))
    (folder / "study.yaml").write_text(STUDY)
    (folder / "small.yaml").write_text(SETTINGS)
    command = ["study", folder / "study.yaml", "--workspace", workspace.folder, "--json"]
    return workspace, json.loads(run("storymine", *command, env=ENVIRONMENT).stdout), command


def test_the_trainings_are_nested_runs_on_their_share_and_the_report_is_logged(studied):
    workspace, result, _ = studied
    client = Registry(workspace).client
    parent = client.get_run(result["run_id"])
    nested = client.search_runs(
        [parent.info.experiment_id], f"tags.mlflow.parentRunId = '{result['run_id']}'"
    )
    # The sample has 198 training stories, in albums of different sizes.
    shares = [(each.info.run_name, round(each.data.metrics["stories/train"] / 198, 1)) for each in nested]
    assert sorted(shares) == [
        *[("graphs, 10%", 0.1)] * 2,
        ("graphs, 50%", 0.5),
        *[("plain, 10%", 0.1)] * 2,
        ("plain, 50%", 0.5),
    ]
    assert {each.info.status for each in [parent, *nested]} == {"FINISHED"}
    logged = {Path(each.path).name for each in client.list_artifacts(result["run_id"], "report")}
    assert logged == {path.name for path in Path(result["report"]).glob("[!.]*")} > {"training_size.png"}
    assert "paper 35.5%" in Path(result["report"], "report.md").read_text()
    scores = {system["name"]: system for system in result["systems"]}
    assert scores["plain, 10%"]["comprehensive"] == pytest.approx(0, abs=1e-9)
    registry = Registry(workspace)
    trained = [
        find_trained(registry, uri).figures["test/album/meteor"] for uri in result["models"]["plain, 10%"]
    ]
    assert scores["plain, 10%"]["scores"]["meteor"]["seeds"] == pytest.approx(trained)


def test_a_second_call_trains_nothing_and_keeps_its_run(studied):
    workspace, result, command = studied
    launches = sorted(workspace.logs.glob("*.log"))
    again = json.loads(run("storymine", *command, env=ENVIRONMENT).stdout)
    assert sorted(workspace.logs.glob("*.log")) == launches
    assert again | {"report": ""} == result | {"report": ""}


def test_a_model_of_outside_parts_loads_and_tells_as_it_did_in_training(studied, demo, monkeypatch):
    workspace, result, _ = studied
    (uri,) = result["models"]["graphs, 50%"]
    monkeypatch.syspath_prepend(OUTSIDE)
    lineup = line_up_systems(workspace, [uri], Choices())
    ((stories,),) = lineup.systems.values()
    photos = [demo[0] / "sample" / f"{name}.jpg" for name in next(iter(lineup.items.values())).photo_ids]
    storyteller = Storyteller.load(uri, workspace=workspace.folder)
    assert type(storyteller._bundle.writer.network.decoder.cell.own).__name__ == "LSTMDecoder"
    assert " ".join(chain(*storyteller.tell(photos).tokens)) == stories[0]


def test_versions_that_differ_only_in_their_seed_are_one_system(studied, demo):
    workspace, result, _ = studied
    lineup = line_up_systems(workspace, [], Choices())
    assert [len(seeds) for seeds in lineup.systems.values()] == [1, 2, 2, 1, 1]
    assert any("detr" in note for note in lineup.notes)
    same = line_up_systems(workspace, ["1", f"runs:/{demo[1]['run_id']}"], Choices())
    test = compare(same, ["cider"]).differences(*same.systems)["cider"]
    assert (test.value, test.p) == (0, 1)
    with pytest.raises(InputError, match="not a storyteller's finished run"):
        line_up_systems(workspace, [result["run_id"]], Choices())


def test_the_champion_changes_only_for_a_win_on_validation_data_or_by_force(studied, demo):
    workspace, result, _ = studied
    (weak, _), strong = result["models"]["graphs, 10%"], demo[1]["model"]

    def champion_after(model, force=False):
        promote(workspace, model, None, None, False, force)
        return find_trained(Registry(workspace), "champion").uri

    assert champion_after(weak) == weak
    assert champion_after(strong) == strong
    refused = run("storymine", "promote", weak, "--workspace", workspace.folder, status=1).stdout
    assert "stays the champion" in refused
    assert "val split" in refused
    assert champion_after(weak) == strong
    assert champion_after(weak, force=True) == weak
    Registry(workspace).client.delete_run(find_trained(Registry(workspace), weak).run_id)
    with pytest.raises(InputError, match="was deleted"):
        champion_after(strong)
