import numpy as np
import pytest

from storymine import Storyteller
from storymine.conf.loading import load_settings
from storymine.models.writers.word_level.writer import WordLevelWriter
from storymine.pipeline import stages
from storymine.pipeline.pinned import PinnedTables
from storymine.pipeline.plan import Plan
from storymine.pipeline.pretraining import pretraining_split
from storymine.pipeline.training import story_training
from storymine.schemas import STORIES
from storymine.store.arrays.matrices import to_matrix
from storymine.store.registry import Registry
from storymine.store.tables import Part
from storymine.store.workspace import Workspace
from storymine.telling.bundle import Bundle
from storymine.telling.narration import observe
from storymine.trainer.data.stories import load_splits
from tests.commands import storymine_json
from tests.demo import DEMO, OVERRIDES


def plan_of(demo, *overrides):
    return Plan(Workspace(demo[0]), load_settings("demo", [*OVERRIDES, *overrides]))


def test_the_grid_is_nested_runs_and_its_best_encoder_beats_seeing_no_graph(demo):
    result = storymine_json("pretrain", *DEMO, "--workspace", demo[0])
    losses = result["validation_losses"]
    client = Registry(Workspace(demo[0])).client
    parent = client.get_run(client.get_model_version("storymine-graph-encoder", "1").run_id)
    nested = client.search_runs(
        [parent.info.experiment_id], f"tags.mlflow.parentRunId = '{parent.info.run_id}'"
    )
    assert {run.info.run_name: run.data.metrics["val/best_loss"] for run in nested} == losses

    winner = min(("width128-lstm64-layers1", "width128-lstm64-layers2"), key=losses.get)
    assert parent.data.tags["winner"] == winner
    assert losses[winner] < losses[f"{winner}-without-graph"]
    assert f"{winner}-without-relations" in losses
    assert result["graphs"] == demo[1]["graphs"]


def test_pretraining_learns_from_training_albums_and_embeds_all(demo):
    plan = plan_of(demo)
    stories = plan.tables.read(Part(STORIES, "sample")).to_pylist()
    for split, photos in pretraining_split(plan).items():
        expected = {photo for story in stories if story["split"] == split for photo in story["photo_ids"]}
        assert {photo.photo_id for photo in photos} == expected
    encoders = plan.tables.read(stages.graph_embeddings(plan, "sample"))["encoder"].to_pylist()
    assert encoders == ["models:/storymine-graph-encoder/1"] * 384


def test_the_classifier_trained_in_the_workspace_gives_the_graphs_their_relations(demo):
    result = storymine_json("train-relations", *DEMO, "--workspace", demo[0])
    assert result["metrics"]["accuracy"] > 0.95 > result["metrics"]["prior_accuracy"]
    assert f"relations from {result['model']}" in demo[1]["graphs"]
    plan = plan_of(demo)
    relations = plan.tables.read(stages.scene_graphs(plan, "sample"))["relations"].combine_chunks().flatten()
    assert set() < set(relations.field("label").to_pylist()) <= {"over", "beside"}


@pytest.mark.parametrize("model", ["graph_global", "regions", "sgemb"])
def test_a_saved_graph_model_sees_in_raw_photos_what_it_was_trained_on(demo, model, tmp_path):
    plan = plan_of(demo, f"model={model}")
    tables = PinnedTables(plan, story_training(plan).pinned)
    splits = load_splits(tables, tmp_path)
    writer = WordLevelWriter.create(plan.settings, splits["train"], tmp_path)
    evidence = {name: kind.source.from_tables(tables) for name, kind in plan.evidence.items()}
    Bundle(model, False, evidence, "word_level", writer).save(tmp_path / "model")

    column, nodes = "global_node" if model == "graph_global" else "nodes", {}
    for stories in splits.values():
        names = [name for story in stories.references for name in story.photo_ids]
        graphs = stories.albums(np.arange(len(stories))).photos[column]
        nodes |= {name: to_matrix(graph.values) for name, graph in zip(names, graphs, strict=True)}
    rows = tables.read("scene_graphs", "sample").select(["photo_id", "objects"]).to_pylist()
    names = [row["photo_id"] for row in sorted(rows, key=lambda row: len(row["objects"]))]
    names = [names[0], *names[-2:]]
    paths = [demo[0] / "sample" / f"{name}.jpg" for name in names]
    seen, _ = observe(Bundle.load(tmp_path / "model").evidence.values(), paths)
    for name, graph in zip(names, seen[column], strict=True):
        np.testing.assert_allclose(to_matrix(graph.values), nodes[name], atol=0.01, rtol=0.01)
    assert len(Storyteller.load(tmp_path / "model").tell(paths).sentences) == 3
