"""Which settings enter the keys of stages and trainings."""

from typing import Literal, get_args, get_origin

import pyarrow as pa
import pytest

from storymine.conf.loading import flatten, without
from storymine.conf.settings import Settings
from storymine.conf.study import varied
from storymine.errors import InputError
from storymine.ingest.updating import ingest, parse_source
from storymine.models.writers.kinds import WRITERS, WriterKind
from storymine.pipeline.plan import Plan
from storymine.pipeline.pretraining import pretraining
from storymine.pipeline.stage import Stage
from storymine.pipeline.targets import stages_behind, training_inputs
from storymine.pipeline.training import HARMLESS, relation_training, story_training
from storymine.reports.rule_files import write_rule_file
from storymine.rules.rule_set import Channels, RuleSet
from storymine.schemas import RULES, STORIES
from storymine.store.lineage import Snapshot
from storymine.store.tables import Part
from storymine.store.workspace import Dataset, Source, Workspace

DEFAULTS = Settings().model_dump(mode="json")
WEIGHTED = {"concepts.method": "weighted", "decoding.variety": 1}
# Between them, these models use every stage and every part.
MODELS = [
    {"model": "fused"},
    {"model": "seen", "seen.rules": True, "language.lora": True, "data.train": ["a", "diary"]},
    WEIGHTED,
]
# Values for the settings whose type does not suggest another valid one.
OTHER_VALUES = {
    **{f"data.{role}": ["b"] for role in ("train", "mine", "score")},
    "data.photos": [],
    "data.relations": ["marked"],
    "evidence": ["global_node"],
    "seen.words": ["a unicycle"],
    "rules.max_length": 2,
    "evaluation.albums": 2,
    "rules.file": "rules.parquet",
    "network.attention": "additive",
    "network.encoder": "torch.nn:Linear",
    "network.decoder": "torch.nn:GRUCell",
    "deepspeed.ranks": 2,
}


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """Every table counts as current, and its digest is its path, so that no job has to run."""

    def pin(parts, tables):
        return {x: Snapshot(path=x.path, dataset=x.dataset, version=0, digest=x.path) for x in parts}

    monkeypatch.setattr("storymine.pipeline.training.pin", pin)
    monkeypatch.setattr(Stage, "is_current", lambda stage, tables: True)
    with Workspace(tmp_path).editing() as state:
        for name, kind in {"a": "stories", "b": "stories", "diary": "text"}.items():
            state.datasets[name] = Dataset(stories=Source(kind=kind, path="/x"))
        for name, kind in {
            "folder": "photos",
            "more": "photos",
            "marked": "relations",
            "others": "relations",
        }.items():
            state.datasets[name] = Dataset(**{kind: Source(kind=kind, path="/x")})
        state.last_datasets = ["a"]
    return Workspace(tmp_path)


def other_value(key, value):
    if key in OTHER_VALUES:
        return OTHER_VALUES[key]
    match value:
        case bool():
            return not value
        case int():
            return value + 4
        case float():
            return value / 2 or 0.5
        case list():
            return [other_value(key, each) for each in value]
    section, _, name = key.rpartition(".")
    kind = (Settings.model_fields[section].annotation if section else Settings).model_fields[name].annotation
    return next(each for each in get_args(kind) if each != value) if get_origin(kind) is Literal else "other"


def keys_of(workspace, settings):
    plan = Plan(workspace, settings)
    trainings = story_training(plan), pretraining(plan, {}), relation_training(plan)
    outputs = {stage.output for stage in stages_behind(plan, *training_inputs(plan))}
    return outputs, [(training.folder, training.steering) for training in trainings]


def ingested_splits(folder, settings):
    (path := folder / "diary.txt").write_text("\n".join(f"We swam {n} times." for n in range(200)))
    workspace = Workspace(folder / f"ingested-{len(list(folder.iterdir()))}")
    ingest(workspace, [parse_source(f"text:{path}")], settings)
    return workspace.tables.read(Part(STORIES)).sort_by("story_id")["split"].to_pylist()


def test_a_setting_changes_a_key_or_the_ingested_split_exactly_if_it_is_not_declared_harmless(
    workspace, monkeypatch
):
    monkeypatch.chdir(workspace.folder)
    monkeypatch.setitem(WRITERS, "other", WriterKind("some:Writer"))
    (workspace.folder / "other").mkdir()  # it stands for any network, and for a relation classifier
    rule = {"antecedent": [[1]], "word": ["dog"], "count": [3], "antecedent_count": [3], "confidence": [1.0]}
    rules = RuleSet.of(pa.table(rule, RULES.schema), "elsewhere", Channels("resnet50.a1_in1k", None, 224, 10))
    write_rule_file(rules, workspace.folder / "rules.parquet")
    before = [(model, varied(None, [], model)) for model in MODELS]
    before = [(model, dict(flatten(x.model_dump(mode="json"))), keys_of(workspace, x)) for model, x in before]

    def changes_a_key(key):
        for model, values, keys in before:
            settings = varied(None, [], model, {key: other_value(key, values[key])})
            assert dict(flatten(settings.model_dump(mode="json")))[key] != values[key], (
                f"{key} needs another value"
            )
            try:
                if keys_of(workspace, settings) != keys:
                    return True
            except InputError:
                continue  # this model refuses the value
        return False

    without_effect = {key for key, _ in flatten(DEFAULTS) if not changes_a_key(key)}
    harmless = dict(flatten(DEFAULTS)).keys() - dict(flatten(without(DEFAULTS, HARMLESS))).keys()
    assert harmless <= without_effect
    splits = ingested_splits(workspace.folder, Settings())
    for key in without_effect - harmless:
        settings = varied(None, [], {key: other_value(key, dict(flatten(DEFAULTS))[key])})
        assert ingested_splits(workspace.folder, settings) != splits, (
            f"{key} is in no key, and not in HARMLESS"
        )


@pytest.mark.parametrize(
    ("settings", "folder"),
    [
        ({"model": "baseline"}, "baseline-fce8d9b03e0b9570"),
        ({}, "vscmr-fe6476b06c92dc00"),
        ({"data.train": "a,b"}, "vscmr-36daece7b2d563ab"),
        (WEIGHTED, "vscmr-7a0f2afe26485788"),
        ({"model": "graph_global", "pretraining.residual": False}, "graph_global-d85912781aa6ed4d"),
        ({"model": "regions"}, "regions-3b7ed22aead1bb18"),
        ({"model": "sgemb", "pretraining.residual": False}, "sgemb-9e04af99cb693d19"),
        ({"model": "fused", "data.train": "a,b", "pretraining.residual": False}, "fused-0cc52b34bef7c8f4"),
    ],
)
def test_a_training_keeps_the_folder_that_storymine_gave_it_in_format_2(workspace, settings, folder):
    """If one changes, users' stored trainings are done again. The fixture makes table keys count too."""
    assert story_training(Plan(workspace, varied(None, [], settings))).folder.name == folder
