"""One MLflow store is one store under any URI, and each copy of it keeps to its own files."""

import os
import shutil

import numpy as np
import pytest
from safetensors.numpy import save_file

from storymine.errors import DamageError
from storymine.pipeline.training import Outcome, Training
from storymine.store.lineage import fingerprint
from storymine.store.model_files import SIZES_TAG
from storymine.store.registry import GRAPH_ENCODER, Registry, model_folder
from storymine.store.workspace import Workspace

URI = f"models:/{GRAPH_ENCODER}/1"


def training(workspace):
    return Training("a", {}, {}, [], workspace, Registry(workspace))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A workspace with one finished training."""
    workspace, model = Workspace(tmp_path_factory.mktemp("original")), tmp_path_factory.mktemp("model")
    with workspace.editing():
        save_file({"w": np.zeros(100)}, model / "weights.safetensors")
        (model / "graph_encoder.json").write_text("{}")
    run = Registry(workspace).new_run("a", {})
    training(workspace).save(Outcome(run_id=run.id, model=run.register_folder(model, GRAPH_ENCODER, {})))
    return workspace


@pytest.fixture
def copy(original, tmp_path):
    return Workspace(shutil.copytree(original.folder, tmp_path / "the copy"))


@pytest.mark.parametrize(
    "uri",
    [
        "sqlite:///{}/mlflow/mlflow.db",
        "sqlite:///the copy/mlflow/mlflow.db",
        "sqlite:///link/mlflow/mlflow.db",
    ],
)
def test_any_uri_of_the_workspaces_database_finds_its_training_and_its_own_files(copy, monkeypatch, uri):
    monkeypatch.chdir(copy.folder.parent)
    copy.folder.with_name("link").symlink_to(copy.folder)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri.format(copy.folder))
    assert training(copy).finished(tested=False).model == URI
    next(copy.folder.rglob("graph_encoder.json")).write_text("the copy's")
    with model_folder(copy, URI) as folder:
        assert (folder / "graph_encoder.json").read_text() == "the copy's"


def test_a_copy_that_is_named_from_another_folder_keeps_to_its_own_files(copy, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{copy.folder}/mlflow/mlflow.db")
    Registry(Workspace(tmp_path / "other")).new_run("b", {}).log_json({}, "later.json")
    assert list(copy.folder.rglob("later.json"))


def test_a_copy_without_artifacts_does_not_borrow_the_originals(copy):
    shutil.rmtree(copy.folder / "mlflow" / "artifacts")
    assert not Registry(copy).has_model(URI)


def test_a_training_that_was_recorded_under_another_uri_of_the_store_is_finished(copy):
    (file,) = training(copy).folder.iterdir()
    file.rename(file.with_name(f"outcome-{fingerprint('http://localhost:5000/')}.json"))
    assert training(copy).finished(tested=False).model == URI


@pytest.mark.parametrize("has_sizes", [True, False])
@pytest.mark.parametrize("harm", [os.unlink, lambda path: os.truncate(path, 500)])
def test_a_model_that_has_lost_weights_is_named_and_its_training_unfinished(copy, harm, has_sizes):
    registry, weights = Registry(copy), next(copy.folder.rglob("weights.safetensors"))
    if not has_sizes:
        registry.client.delete_model_version_tag(GRAPH_ENCODER, "1", SIZES_TAG)
    assert registry.damaged_models() == {}
    harm(weights)
    assert registry.damaged_models() == {URI: weights}
    assert training(copy).finished(tested=False) is None
    with pytest.raises(DamageError, match="storymine run"), model_folder(copy, URI):
        pass


@pytest.mark.parametrize("share", [0, 0.00001, 0.5, 0.9999])
def test_a_database_that_was_cut_short_is_named_with_the_cure(copy, share):
    database = copy.folder / "mlflow" / "mlflow.db"
    os.truncate(database, int(share * database.stat().st_size))
    with pytest.raises(DamageError, match=r"mlflow\.db is damaged.*delete it"):
        Registry(copy).experiment()
