"""The MLflow runs of a workspace: what each read, which models it registered, and its artifacts."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from storymine.pipeline.cleaning.deletion import Deletion
from storymine.store.catalogue import every_result
from storymine.store.files import undamaged
from storymine.store.lineage import Snapshot
from storymine.store.registry import Registry
from storymine.store.workspace import Workspace

TABLES_READ = "tables.json"


class Artifacts:
    """The files of a run or of a logged model. A run that the user deleted still has them."""

    def __init__(self, registry: Registry, uri: str, workspace: Workspace) -> None:
        from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
        from mlflow.utils.file_utils import local_file_uri_to_path

        self.uri, self._repository = uri, get_artifact_repository(uri, tracking_uri=registry.uri)
        folder, own = Path(local_file_uri_to_path(uri)).resolve(), (workspace.folder / "mlflow").resolve()
        self.are_foreign = not (registry.server or folder.is_relative_to(own))
        """Whether the files are another workspace's: a copied database can still name the original's."""

    def sizes(self, folder: str | None = None) -> dict[str, int]:
        sizes: dict[str, int] = {}
        for each in self._repository.list_artifacts(folder):
            sizes |= self.sizes(each.path) if each.is_dir else {each.path: each.file_size or 0}
        return sizes

    def text(self, path: str) -> str:
        with TemporaryDirectory() as folder:
            return Path(self._repository.download_artifacts(path, folder)).read_text("utf-8", "replace")

    def write(self, name: str, text: str) -> None:
        with TemporaryDirectory() as folder:
            Path(folder, name).write_text(text, "utf-8")
            self._repository.log_artifact(str(Path(folder, name)))

    def deleting(self, what: str, folder: str | None) -> Iterator[Deletion]:
        if not self.are_foreign and (sizes := self.sizes(folder)):
            delete = partial(self._repository.delete_artifacts, folder)
            yield Deletion(what, f"{self.uri}/{folder or ''}", sum(sizes.values()), delete)


class TrackedRun:
    """One MLflow run. `versions` are all the registered model versions of its store."""

    def __init__(self, registry: Registry, run: Any, versions: Sequence[Any], workspace: Workspace) -> None:
        self.registry, self.id, self.name = registry, run.info.run_id, run.info.run_name
        self.is_finished, self.tags = run.info.status == "FINISHED", run.data.tags
        model_ids = [each.model_id for each in run.outputs.model_outputs] if run.outputs else []
        # A version that the user registered from a path has no run id, but its source names the run or model.
        self.models = [
            f"models:/{each.name}/{each.version}"
            for each in versions
            if each.run_id == self.id or any(name in each.source for name in (self.id, *model_ids))
        ]
        """The URIs of the run's registered versions."""
        self.artifacts = Artifacts(registry, run.info.artifact_uri, workspace)
        logged = filter(None, (registry.lookup("get_logged_model", each) for each in model_ids))
        self.logged_models = [Artifacts(registry, each.artifact_location, workspace) for each in logged]
        """MLflow stores a storyteller's files apart from the artifacts of its run."""

    @cached_property
    def tables(self) -> dict[str, Any]:
        """The contents of the run's `tables.json`. It is empty unless the run is a training."""
        if TABLES_READ not in self.artifacts.sizes():
            return {}
        with undamaged(f"{self.artifacts.uri}/{TABLES_READ}", "Restore it from a backup, or delete it."):
            return json.loads(self.artifacts.text(TABLES_READ))

    @property
    def read(self) -> list[Snapshot]:
        return [Snapshot(**each) for each in self.tables.get("read", [])]


def registries(workspace: Workspace) -> list[Registry]:
    """Return the workspace's own MLflow store, and also that of MLFLOW_TRACKING_URI if it is another."""
    named, server = Registry(workspace), os.environ.pop("MLFLOW_TRACKING_URI", None)
    own = Registry(workspace)
    if server is not None:
        os.environ["MLFLOW_TRACKING_URI"] = server
    return [own, named] if named.server else [own]


def workspace_runs(workspace: Workspace, trainings: set[str]) -> dict[str, TrackedRun]:
    """Return, by id, the runs that this workspace made, and the `trainings` that its checkpoints name."""
    runs = (run for registry in registries(workspace) for run in _all_runs(registry, workspace))
    return {run.id: run for run in runs if run.id in trainings or is_own(run, workspace, trainings)}


def is_own(run: TrackedRun, workspace: Workspace, trainings: set[str]) -> bool:
    """Whether this workspace made the run. A copy of a workspace names the original's runs on a server."""
    if not run.registry.server:
        return not run.artifacts.are_foreign
    if root := run.tables.get("root"):
        moved = run.id in trainings and "://" not in root and not Path(root).exists()
        return moved or root == workspace.tables.root
    return any(workspace.reports.glob(f"*-{run.id[:4]}"))


def learned_from(
    runs: Sequence[TrackedRun], datasets_of: Callable[[list[Snapshot]], list[str]]
) -> dict[str, list[str]]:
    """Map run ids to the data sets that `datasets_of` finds behind the run or its relation classifier."""
    direct = {run.id: datasets_of(run.read) for run in runs}
    by_model = {(run.registry.identity, model): direct[run.id] for run in runs for model in run.models}
    found = {}
    for run in runs:
        classifiers = re.findall(r"models:/[^/ ]+/\d+", run.tags.get("graphs", ""))
        inherited = (by_model.get((run.registry.identity, model), []) for model in classifiers)
        found[run.id] = sorted(set(direct[run.id]).union(*inherited))
    return found


def model_rows(runs: Iterable[TrackedRun], learned: Mapping[str, list[str]]) -> list[dict[str, Any]]:
    """List, for `--json`, the registered models of the runs for which `learned_from` found a data set."""
    models = ((run.id, model) for run in runs if learned[run.id] for model in run.models)
    return [{"model": model, "run_id": run_id, "datasets": learned[run_id]} for run_id, model in models]


def _all_runs(registry: Registry, workspace: Workspace) -> Iterator[TrackedRun]:
    """Yield the store's runs, oldest first, including those that the user deleted."""
    from mlflow.entities import ViewType

    if not (experiment := registry.experiment()):
        return
    versions = list(every_result(partial(registry.lookup, "search_model_versions", None, 1000, None)))
    query = [experiment.experiment_id], "", ViewType.ALL, 1000, ["start_time"]
    for run in every_result(partial(registry.lookup, "search_runs", *query)):
        yield TrackedRun(registry, run, versions, workspace)
