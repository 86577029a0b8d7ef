"""What a workspace holds, what is damaged or stale in it, and what was left out."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from storymine.conf.loading import stored_settings
from storymine.conf.settings import Data
from storymine.errors import InputError
from storymine.ingest.sources import check_present
from storymine.ingest.updating import lost_parts
from storymine.pipeline.overlap import overlap
from storymine.pipeline.plan import Plan
from storymine.pipeline.pretraining import pretraining, pretraining_split
from storymine.pipeline.stage import stale_stages
from storymine.pipeline.targets import stages_behind, training_inputs
from storymine.pipeline.training import finished_story, relation_training
from storymine.schemas import REJECTS, TABLES
from storymine.store.registry import MODEL_CURE, Registry, describe_lost
from storymine.store.tables import Part, Tables
from storymine.store.workspace import Dataset, Workspace

_CURE = "`storymine run` makes it again."


def workspace_status(workspace: Workspace) -> dict[str, Any]:
    """The document that `status --json` prints. Derived tables are the variants that were used last."""
    state, tables = workspace.state(), workspace.tables
    parts = [Part(table, key=state.last_keys.get(name, "")) for name, table in TABLES.items()]
    faults = {part: tables.damage(part) for part in parts}
    lost = {name: lost_parts(tables, name, dataset) for name, dataset in state.datasets.items()}
    unread = [name for name in state.last_datasets if lost.get(name)]
    found = None if unread else overlap(tables, state.last_datasets, state.last_datasets)
    damaged = [f"{fault} {_CURE}" for part, fault in faults.items() if fault and part.key]
    damaged += [_describe_lost(tables, name, state.datasets[name], x) for name, x in lost.items() if x]
    return {
        "tables": {
            part.table.name: {"path": tables.uri(part), "rows": None if fault else tables.count(part)}
            for part, fault in faults.items()
            if fault or tables.open(part)
        },
        "datasets": {name: sources.model_dump(exclude_none=True) for name, sources in state.datasets.items()},
        "damaged": [*damaged, *_mlflow_damage(Registry(workspace))],
        "stale": [f"ingest ({name})" for name in unread] + (_stale(workspace) if state.last_datasets else []),
        "overlap": found and asdict(found),
        "rejected": [] if faults[Part(REJECTS)] else _rejects_by_reason(tables),
    }


def _rejects_by_reason(tables: Tables) -> list[dict[str, Any]]:
    rows = tables.read(Part(REJECTS)).sort_by("key")
    rejects = rows.group_by(["dataset", "stage", "reason"], use_threads=False)
    counted = rejects.aggregate([("key", "count"), ("key", "first"), ("detail", "first")]).sort_by("reason")
    names = {"key_count": "count", "key_first": "example", "detail_first": "detail"}
    return counted.rename_columns(names).to_pylist()


def _describe_lost(tables: Tables, name: str, dataset: Dataset, parts: list[Part]) -> str:
    faults = (tables.damage(part) or f"The table {tables.uri(part)} has lost its rows." for part in parts)
    cure = "`storymine run` reads its source again."
    try:
        check_present(name, dataset)
    except InputError as error:
        cure = str(error)
    if dataset.transactions:
        cure = f"Give {dataset.transactions.path} to --transactions again."
    return f"The data set {name} is incomplete. {' '.join(faults)} {cure}"


def _mlflow_damage(registry: Registry) -> list[str]:
    try:
        return [f"{describe_lost(*each)} {MODEL_CURE}" for each in registry.damaged_models().items()]
    except InputError as error:
        return [str(error)]


def _stale(workspace: Workspace) -> list[str]:
    """The stages that `run` would do with the last settings, and on any data sets ingested since."""
    state = workspace.state()
    settings = stored_settings(state.last_settings)
    known = {*settings.data.train, *settings.data.mine, *settings.data.score, *state.datasets_at_last_run}
    if not known.issuperset(state.last_datasets):
        settings = settings.model_copy(update={"data": Data()})
    try:
        plan = Plan(workspace, settings)
        stale = stale_stages(stages_behind(plan, *training_inputs(plan)), plan.tables)
        labels = [stage.label for stage in stale]
        if plan.reads("graph_embeddings"):
            if plan.trains_relations and not relation_training(plan).finished(tested=False):
                return list(dict.fromkeys(["relations", *labels, "scene_graphs", "pretrain", "train"]))
            if not labels and not pretraining(plan, pretraining_split(plan)).finished(tested=False):
                labels.append("pretrain")
        return labels if finished_story(plan) else [*labels, "train"]
    except InputError as error:
        return [f"unknown: {error}"]


def rejected(plan: Plan) -> dict[str, int]:
    """Count the records that were left out of the plan's data sets, by reason."""
    datasets = dict.fromkeys(plan.used + (plan.pretrained if plan.reads("graph_embeddings") else ()))
    reasons = (plan.tables.read(Part(REJECTS, name), ["reason"])["reason"].to_pylist() for name in datasets)
    return dict(sum(map(Counter, reasons), Counter()).most_common())
