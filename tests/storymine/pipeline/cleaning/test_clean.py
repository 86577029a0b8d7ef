import json
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from storymine import InputError
from storymine.conf.loading import load_settings
from storymine.conf.settings import Settings
from storymine.ingest.imported import imported_features
from storymine.ingest.updating import ingest, parse_source
from storymine.pipeline import stages
from storymine.pipeline.cleaning.clean import clean
from storymine.pipeline.cleaning.remove import remove
from storymine.pipeline.plan import Plan
from storymine.pipeline.status import workspace_status
from storymine.pipeline.targets import remember, spark_stages, stages_of
from storymine.schemas import FEATURES, RULES, STORIES
from storymine.store.delta.files import DeltaFiles
from storymine.store.lineage import Record, Snapshot
from storymine.store.registry import Registry
from storymine.store.tables import Part
from storymine.store.workspace import Workspace
from tests.rule_workspaces import SETTINGS, mined_workspace
from tests.storymine.pipeline.cleaning.decoding import digests, holders

FUSED = "fused-dcc66e1efc3a87d2"
SECRETS = ["ida-lovelock", "ida has a new address"]


def write(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("ten bytes.")
    return set(names)


def ingest_people(workspace, *people):
    """One story for each person, about a photo of their own."""
    folder = workspace.folder.parent
    sentences = {"ida-lovelock": "ida has a new address .", "bo": "bo went out .", "cy": "cy stayed in ."}
    for shade, name in enumerate(sentences):
        Image.new("RGB", (40, 40), (shade * 90, 0, 0)).save(folder / f"{name}.png")
    rows = [{"story_id": name, "photos": [f"{name}.png"], "sentences": [sentences[name]]} for name in people]
    (folder / "people.jsonl").write_text("\n".join(map(json.dumps, rows)))
    ingest(workspace, [parse_source(f"stories:{folder / 'people.jsonl'}")], Settings())


def extract(workspace):
    """Leave the features table as its job would."""
    plan = Plan(workspace, load_settings(None, SETTINGS))
    (stage,) = stages_of(plan, stages.features)
    photos = plan.tables.read(stage.inputs[0]).to_pylist()
    made = {"backbone": "resnet18.a1_in1k", "size": 64, "vector": [1.0]}
    rows = FEATURES.schema.empty_table().from_pylist([each | made for each in photos], FEATURES.schema)
    inputs = [*map(plan.tables.snapshot, stage.inputs)]
    plan.tables.write(stage.output, rows, stage.record("f", inputs))
    remember(plan, stage.output)
    return stage


def test_logs_and_a_finished_trainings_resume_state_go_and_a_dry_run_lists_their_sizes(stored):
    ours = write(
        stored.folder,
        "logs/20260101-120000-train.log",
        f"checkpoints/{FUSED}/latest-30/mp_rank_00_model_states.pt",
        f"checkpoints/{FUSED}/unvalidated/progress.json",
        f"checkpoints/{FUSED}/spool-3/lexicon.npy",
    )
    write(
        stored.folder, "logs/notes.txt", f"checkpoints/{FUSED}/mine.pt", "tables/rules/f65dd51a70e4bf48/a.txt"
    )
    status, before = workspace_status(stored), digests(stored.folder)

    listed = clean(stored, history=False, dry_run=True)
    assert digests(stored.folder) == before
    sizes = {each["what"]: each["bytes"] for each in listed["deleted"]}
    assert (sizes["logs"], sizes["resume checkpoint"], sizes["training's copy of its tables"]) == (10, 20, 10)

    assert clean(stored, history=False, dry_run=False)["deleted"] == listed["deleted"]
    gone = {path for path, _ in before.items() - digests(stored.folder).items()}
    # Spark also left two empty files that no version of their tables has.
    assert gone > ours and [path.endswith(".snappy.parquet") for path in gone - ours] == [True] * 2
    assert workspace_status(stored) == status
    assert clean(stored, history=False, dry_run=True)["deleted"] == []


def test_a_variant_stays_while_a_model_or_an_unfinished_training_reads_it(stored):
    """Only the first storyteller reads this variant. The last settings are those of the second."""
    variant, client = stored.folder / "tables/concepts/cc5961cb8f8dfb75", Registry(stored).client
    (outcome_file,) = (stored.checkpoints / FUSED).glob("outcome-*")
    outcome = json.loads(outcome_file.read_text())
    clean(stored, history=False, dry_run=False)
    assert variant.exists()

    client.delete_model_version("storymine", "1")
    client.set_terminated(outcome["run_id"], "FAILED")
    outcome_file.write_text(json.dumps(outcome | {"model": None}))
    (state,) = write(stored.checkpoints / FUSED, "latest-3/mp_rank_00_model_states.pt")
    clean(stored, history=False, dry_run=False)
    assert variant.exists() and (stored.checkpoints / FUSED / state).exists()

    client.set_terminated(outcome["run_id"], "FINISHED")
    clean(stored, history=False, dry_run=False)
    assert not variant.exists()


@pytest.mark.parametrize("history", [False, True])
def test_unused_variants_go_and_the_last_settings_stages_keep_their_rows(tmp_path, history):
    workspace = mined_workspace(tmp_path)
    tables, plan = workspace.tables, Plan(workspace, load_settings(None, SETTINGS))
    rules, record = tables.read(stages.rules(plan)), tables.record(stages.rules(plan))
    unused, imported = Part(RULES, key="0" * 16), Part(RULES, key="1" * 16)
    tables.write(unused, rules, record)
    tables.write(imported, rules, Record(digest="imported"))
    tables.write(stages.rules(plan), rules, record)
    planned = spark_stages(plan, "rules")
    before = [(tables.read(stage.output), stage.is_stale(tables)) for stage in planned]

    clean(workspace, history, dry_run=False)
    assert not (tmp_path / "tables" / unused.path).exists()
    assert tables.read(imported) == rules
    assert len(list((tmp_path / "tables" / stages.rules(plan).path).glob("*.parquet"))) == 1
    assert [(tables.read(stage.output), stage.is_stale(tables)) for stage in planned] == before


def test_only_history_drops_a_persons_rows_and_vector_and_the_other_vectors_stay(tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    ingest_people(workspace, "ida-lovelock", "bo", "cy")
    stage = extract(workspace)
    ingest_people(workspace, "bo", "cy")
    before = holders(workspace.folder, SECRETS)
    assert {path.split("/")[1] for path in before} >= {"stories", "photos", "features"}
    assert any("_delta_log" in path for path in before)

    clean(workspace, history=False, dry_run=False)
    assert holders(workspace.folder, SECRETS) == before
    clean(workspace, history=True, dry_run=False)
    assert holders(workspace.folder, SECRETS) == set()
    assert sorted(workspace.tables.read(stage.output)["photo_id"].to_pylist()) == ["bo", "cy"]
    assert stage.is_stale(workspace.tables)

    ingest_people(workspace, "bo")
    assert workspace.tables.read(Part(STORIES))["story_id"].to_pylist() == ["bo"]


def test_imported_vectors_stay_until_their_data_set_is_removed(tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    ingest_people(workspace, "ida-lovelock", "bo", "cy")
    np.savez(tmp_path / "vectors.npz", **dict.fromkeys(["ida-lovelock", "bo", "cy"], np.ones(8)))
    ingest(workspace, [parse_source(f"features:{tmp_path / 'vectors.npz'}")], Settings())
    part = imported_features("people", workspace.state().datasets["people"].vectors)
    clean(workspace, history=True, dry_run=False)
    assert workspace.tables.count(part) == 3
    remove(workspace, "people")
    clean(workspace, history=True, dry_run=False)
    assert holders(workspace.folder, SECRETS) == set()


@pytest.mark.parametrize("calls", [0, 3, 6])
def test_a_cleaning_that_was_interrupted_finishes_the_next_time(tmp_path, monkeypatch, calls):
    workspace, delete, left = Workspace(tmp_path / "workspace"), DeltaFiles.delete, iter(range(calls))
    ingest_people(workspace, "ida-lovelock", "bo", "cy")
    extract(workspace)
    ingest_people(workspace, "bo", "cy")

    def interrupted(files, paths):
        for path in paths:
            if next(left, None) is None:
                raise KeyboardInterrupt
            delete(files, [path])

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(DeltaFiles, "delete", interrupted)
        clean(workspace, history=True, dry_run=False)
    assert workspace.tables.count(Part(STORIES)) == 2
    clean(workspace, history=True, dry_run=False)
    assert holders(workspace.folder, SECRETS) == set()


def test_runs_on_other_data_sets_can_still_read_their_tables_after_history_is_dropped(stored):
    remove(stored, "diary")
    result = clean(stored, history=True, dry_run=False)
    assert [run["models"] for run in result["runs"]] == [["models:/storymine/2"]]
    (document,) = stored.folder.glob("mlflow/artifacts/cb791*/artifacts/tables.json")
    read = [Snapshot(**each) for each in json.loads(document.read_text())["read"]]
    version = next(each.version for each in read if each.path == "stories")
    assert len(stored.tables.read(Part(STORIES, "few"), version=version)) == 8
    assert (document.parent / "references" / "test.json").exists()


def test_cleaning_a_copy_changes_nothing_in_the_original(stored, tmp_path):
    before = digests(stored.folder)
    whole = Workspace(shutil.copytree(stored.folder, tmp_path / "whole"))
    bare = Workspace(shutil.copytree(stored.folder, tmp_path / "bare", ignore=lambda *_: ["artifacts"]))
    with closing(sqlite3.connect(bare.folder / "mlflow" / "mlflow.db")) as database:
        assert stored.folder.as_uri() in database.execute("SELECT artifact_uri FROM runs").fetchone()[0]
    for copy in (whole, bare):
        remove(copy, "few")
        clean(copy, history=True, dry_run=False)
        assert holders(copy.folder, ["synthetic00"]) == set()
    assert digests(stored.folder) == before


def test_a_models_files_go_only_when_no_registered_version_has_them(stored):
    client = Registry(stored).client
    models = [client.get_model_version_download_uri("storymine", number) for number in "12"]
    client.create_registered_model("mine")
    client.create_model_version("mine", models[0])
    client.delete_registered_model("storymine")
    remove(stored, "few")
    listed = [each["model"] for each in clean(stored, history=True, dry_run=False)["models"]]
    assert listed == ["models:/storymine-graph-encoder/1", "models:/mine/1"]
    (kept,) = stored.folder.glob("mlflow/artifacts/models/*/artifacts/MLmodel")
    assert kept.parent.as_uri() == models[0]


def test_a_folder_that_is_no_workspace_is_refused_and_left_alone(tmp_path):
    write(tmp_path, "logs/20260101-120000-train.log")
    with pytest.raises(InputError, match="is not a storymine workspace"):
        clean(Workspace(tmp_path), history=True, dry_run=False)
    assert [path.name for path in tmp_path.rglob("*")] == ["logs", "20260101-120000-train.log"]


def test_a_source_table_that_lost_its_log_does_not_pass_for_removed_rows(stored):
    shutil.rmtree(stored.folder / "tables" / "stories" / "_delta_log")
    before = digests(stored.folder)
    with pytest.raises(InputError, match="stories has lost the rows of"):
        clean(stored, history=True, dry_run=False)
    assert digests(stored.folder) == before
    for name in ("few", "diary"):
        remove(stored, name)
    clean(stored, history=True, dry_run=False)
    assert holders(stored.folder, ["we went to the"]) == set()


def test_a_data_set_can_be_removed_from_tables_that_have_lost_files(stored):
    for table in ("stories", "features"):
        next((stored.folder / "tables" / table).glob("**/dataset=few/*.parquet")).unlink()
    remove(stored, "few")
    clean(stored, history=True, dry_run=False)
    assert holders(stored.folder, ["synthetic00"]) == set()
