"""`storymine remove`: taking a data set out of the workspace and the current version of every table."""

from collections.abc import Iterable, Mapping
from typing import Any

from storymine.errors import InputError
from storymine.pipeline.cleaning.clean import require_workspace
from storymine.pipeline.cleaning.extracted import deleting_extracted_photos
from storymine.pipeline.cleaning.provenance import Provenance
from storymine.pipeline.cleaning.runs import learned_from, model_rows, workspace_runs
from storymine.pipeline.cleaning.trainings import training_folders
from storymine.store.delta.history import History
from storymine.store.lineage import Snapshot
from storymine.store.workspace import State, Workspace


def remove(workspace: Workspace, name: str) -> dict[str, Any]:
    """Return the document that `remove --json` prints. Old versions keep the rows until `clean --history`."""
    require_workspace(workspace)
    with workspace.claimed(), workspace.locked():
        provenance, state = Provenance(workspace), workspace.state()
        histories, known = provenance.histories, set(state.datasets)
        if state.tables is None:
            # An ingest that failed may have written rows. In a shared root they may be another workspace's.
            known |= {dataset for history in histories.values() for dataset in history.datasets if dataset}
        if name not in known:
            listed = ", ".join(sorted(known)) or "none"
            raise InputError(f"{workspace.folder} has no data set {name!r}. It has: {listed}.")

        def upstream(snapshots: Iterable[Snapshot]) -> list[str]:
            return [name] if any(each.dataset == name for each in provenance.sources(snapshots)) else []

        trained = {run_id for training in training_folders(workspace) for run_id in training.run_ids}
        runs = list(workspace_runs(workspace, trained).values())
        learned = learned_from(runs, upstream)
        parts = [
            (history, dataset)
            for history in sorted(histories.values(), key=lambda each: each.is_ingested)
            for dataset in history.datasets
            if dataset == name or (dataset in history.records and upstream(history.records[dataset].inputs))
        ]
        for history, dataset in parts:
            history.drop(dataset)
        for deletion in deleting_extracted_photos(workspace):
            deletion.apply()
        # The state changes last, so that the command can be run again after an interruption.
        with workspace.editing() as state:
            _forget(state, name, histories)
    tables = list(dict.fromkeys(history.uri for history, _ in parts))
    return {"dataset": name, "tables": tables, "models": model_rows(runs, learned)}


def _forget(state: State, name: str, histories: Mapping[str, History]) -> None:
    """Drop the data set from the state, and point the "last used" fields at data and variants that remain.

    If no data set were left as the last used, `run` would fall back to the sample.
    """
    state.datasets.pop(name, None)
    with_stories = [other for other, sources in state.datasets.items() if sources.stories]
    if name in state.last_datasets:
        state.last_datasets = [other for other in state.last_datasets if other != name] or with_stories[-1:]
    if state.last_settings:
        state.last_settings["data"] = {
            role: names and [other for other in names if other != name]
            for role, names in state.last_settings["data"].items()
        }
    for table, key in list(state.last_keys.items()):
        filled = [each for each in histories.values() if each.variant.table.name == table and each.records]
        if all(each.variant.key != key for each in filled):
            if filled:
                state.last_keys[table] = max(filled, key=lambda each: each.written).variant.key
            else:
                del state.last_keys[table]
