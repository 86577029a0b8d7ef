"""MLflow: the runs and registered models of a workspace, or of the server that the user names."""

import os
import re
import shlex
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote, urlparse

from storymine.errors import LOST_SERVER, DamageError, InputError
from storymine.store.catalogue import Catalogue, ClientCatalogue, DatabaseCatalogue, Experiment, ModelVersion
from storymine.store.lineage import fingerprint
from storymine.store.local_mlflow import create_database, follow_move, require_whole_database, sqlite_file
from storymine.store.model_files import SIZES_TAG, file_sizes, lost_model_file
from storymine.store.paths import require_database_path
from storymine.store.workspace import Workspace

EXPERIMENT = "storymine"
STORYTELLER = "storymine"
RELATION_CLASSIFIER = "storymine-relations"
GRAPH_ENCODER = "storymine-graph-encoder"
MODEL_CURE = (
    "Restore the file from a backup, or use `storymine run` with the model's settings, "
    "which registers it again as a new version. `storymine ui` can delete this one."
)
_DATABASE = "mlflow/mlflow.db"

os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "WARNING")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")  # a server's links would spoil --json


def describe_lost(uri: str, file: Path) -> str:
    return f"The model {uri} is damaged: {file} is missing or cut short."


class Registry:
    def __init__(self, workspace: Workspace) -> None:
        named = os.environ.get("MLFLOW_TRACKING_URI", "")
        file, own = sqlite_file(named), workspace.folder / _DATABASE
        self.server = named if named and file != own.resolve() else None
        """The URI that the user names, unless it is a spelling of the workspace's own database."""
        self._workspace = workspace.folder
        self._database: Path | None = None if self.server else own
        """The database of this or another workspace, with its artifacts beside it. None for other stores."""
        if self.server and file and file.match(_DATABASE) and (file.parents[1] / "workspace.json").exists():
            self._database = file
        self._artifacts = (self._database or own).with_name("artifacts")
        self.uri = self.server or f"sqlite:///{own}"
        self._safe_uri = re.sub(r"//[^/]*@", "//", self.uri)  # without a password
        self._is_checked = False

    @property
    def identity(self) -> str:
        """A hash that identifies the store without revealing the password that a server's URI may hold."""
        return fingerprint(self.server)

    @property
    def exists(self) -> bool:
        return self._database is None or self._database.exists()

    @cached_property
    def client(self) -> Any:
        from mlflow import MlflowClient

        if self._database:
            require_database_path(str(self._database))
            if not self.exists:
                create_database(self._database)
            self._check(self._database)
        return MlflowClient(self.uri, self.uri)

    @cached_property
    def catalogue(self) -> Catalogue:
        if not self._database:
            return ClientCatalogue(self.lookup)
        if self.exists:
            self._check(self._database)
        return DatabaseCatalogue(self._database)

    def _check(self, database: Path) -> None:
        """Check the database once, for both the client and the catalogue. That reads all of it."""
        if not self._is_checked:
            require_whole_database(database)
            follow_move(database, EXPERIMENT, self._artifacts)
            self._is_checked = True

    def how_to_open(self) -> str:
        if self.uri.startswith("http"):
            return self._safe_uri
        program = Path(sys.executable).with_name("storymine")
        return shlex.join([str(program), "ui", "--workspace", str(self._workspace)])

    def experiment(self) -> Experiment | None:
        """Return storymine's experiment, or None before the first run.

        This also checks that the store works.
        """
        found = self.catalogue.experiment(EXPERIMENT)
        if found and found.lifecycle_stage != "active":
            raise InputError(
                f"The MLflow experiment {EXPERIMENT} was deleted. Restore it with: "
                f"MLFLOW_DISABLE_TELEMETRY=true MLFLOW_TRACKING_URI={shlex.quote(self._safe_uri)} "
                f"mlflow experiments restore --experiment-id {found.experiment_id}"
            )
        return found

    def new_run(self, name: str, parameters: Mapping[str, Any], parent: str | None = None) -> "Run":
        from mlflow.entities import Param

        experiment = self.experiment()
        if experiment is None:
            # Without a location, a store that is not a server puts artifacts in ./mlruns.
            location = None if self.uri.startswith(("http", "databricks")) else self._artifacts.as_uri()
            experiment_id = self.client.create_experiment(EXPERIMENT, location)
        else:
            experiment_id = experiment.experiment_id
        tags = {"mlflow.parentRunId": parent} if parent else {}
        run_id = self.client.create_run(experiment_id, run_name=name, tags=tags).info.run_id
        self.client.log_batch(run_id, params=[Param(key, str(value)) for key, value in parameters.items()])
        return Run(self, run_id)

    def run_tagged(self, tag: str, digest: str) -> "Run | None":
        experiment = self.experiment()
        query = f"tags.{tag} = '{digest}'"
        found = experiment and self.lookup("search_runs", [experiment.experiment_id], query)
        return Run(self, found[0].info.run_id) if found else None

    def has_model(self, uri: str) -> bool:
        """Whether the version is registered and has all its files."""
        version = self._version(uri)
        return version is not None and self._lost_file(version) is None

    def require_whole(self, uri: str) -> None:
        """Refuse a registered version that has lost a file."""
        if (version := self._version(uri)) and (lost := self._lost_file(version)):
            raise DamageError(describe_lost(uri, lost), MODEL_CURE)

    def local_folder(self, uri: str) -> Path | None:
        """The folder of a registered version, if a workspace's store holds it."""
        version = self._database and self._version(uri)
        return self._folder(version) if version else None

    def damaged_models(self) -> dict[str, Path]:
        """Map the URI of each damaged version in a workspace's store to a missing or truncated file."""
        names = (STORYTELLER, RELATION_CLASSIFIER, GRAPH_ENCODER) if self._database else ()
        lost = {
            f"models:/{name}/{number}": self._lost_file(version)
            for name in names
            for number, version in self.catalogue.versions(name).items()
        }
        return {uri: path for uri, path in sorted(lost.items()) if path}

    def _version(self, uri: str) -> ModelVersion | None:
        named = re.fullmatch(r"models:/([^/@']+)/(\d+)", uri)
        return self.catalogue.versions(named[1]).get(int(named[2])) if named else None

    def _folder(self, version: ModelVersion) -> Path | None:
        location = urlparse(version.location)
        return Path(unquote(location.path)) if self._database and location.scheme == "file" else None

    def _lost_file(self, version: ModelVersion) -> Path | None:
        """A missing or truncated file of the version. Files on a server are checked only when loaded."""
        folder = self._folder(version)
        return lost_model_file(folder, version.tags) if folder else None

    def download(self, uri: str, folder: Path) -> Path:
        from mlflow.artifacts import download_artifacts
        from mlflow.exceptions import MlflowException

        if not self.exists:
            raise InputError(
                f"{uri} is not a folder, and {self._workspace} has no MLflow store to look it up in. "
                "Name the workspace that trained the model, or set MLFLOW_TRACKING_URI."
            )
        self.require_whole(uri)
        try:
            with self.as_default():
                return Path(download_artifacts(uri, dst_path=str(folder)))
        except (MlflowException, OSError) as error:
            raise InputError(f"{uri} cannot be loaded from {self._safe_uri}: {error}") from None

    @contextmanager
    def as_default(self) -> Iterator[None]:
        """Make this MLflow's global store for the block, for calls that use no other.

        The old one is restored.
        """
        import mlflow

        had_choice = mlflow.is_tracking_uri_set()
        tracking, registry = mlflow.get_tracking_uri(), mlflow.get_registry_uri()
        # MLflow's setters also write these environment variables, and never unset the second.
        variables = {name: os.environ.get(name) for name in ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI")}
        mlflow.set_tracking_uri(self.client.tracking_uri)
        mlflow.set_registry_uri(self.uri)
        try:
            yield
        finally:
            mlflow.set_tracking_uri(tracking if had_choice else None)
            mlflow.set_registry_uri(registry if registry != tracking else None)
            for name, value in variables.items():
                os.environ.pop(name, None)
                os.environ.update({name: value} if value else {})

    def lookup(self, method: str, *arguments: object) -> Any:
        """Call a method of the MLflow client.

        Returns None if the store, or what is asked for, does not exist.
        """
        from mlflow.exceptions import MlflowException

        try:
            return getattr(self.client, method)(*arguments) if self.exists else None
        except MlflowException as error:
            if error.error_code == "RESOURCE_DOES_NOT_EXIST":
                return None
            raise InputError(f"MLflow at {self._safe_uri} cannot be used: {error}") from None


@contextmanager
def model_folder(workspace: Workspace, uri: str | os.PathLike[str]) -> Iterator[Path]:
    """The files of a model, to be read only: its own folder, or a download that lasts for the block."""
    registry = Registry(workspace)
    if Path(uri).is_dir():
        yield Path(uri)
    elif folder := registry.local_folder(str(uri)):
        registry.require_whole(str(uri))
        yield folder
    else:
        with TemporaryDirectory() as scratch:
            yield registry.download(str(uri), Path(scratch))


class Run:
    """One MLflow run. Its id is always explicit, as `mlflow run` exports its own to child processes."""

    def __init__(self, registry: Registry, run_id: str) -> None:
        self.registry, self.id = registry, run_id
        self._client = registry.client

    def log_points(self, points: Iterable[tuple[str, int, float]]) -> None:
        """Log (name, step, value) triples. The client splits them into batches that a server accepts."""
        from mlflow.entities import Metric

        now = int(time.time() * 1000)
        metrics = [Metric(name, value, now, step) for name, step, value in points]
        self._client.log_batch(self.id, metrics=metrics)

    def catch_up(self, points: Sequence[tuple[str, int, float]]) -> None:
        """Log the (name, step, value) points that the run lacks after an interruption or a new store."""
        histories = {name: self._client.get_metric_history(self.id, name) for name in {p[0] for p in points}}
        logged = {(name, point.step) for name, history in histories.items() for point in history}
        self.log_points(point for point in points if point[:2] not in logged)

    def log_figures(self, figures: Mapping[str, float], prefix: str = "") -> None:
        self.log_points((prefix + name, 0, value) for name, value in figures.items())

    def log_json(self, value: Any, name: str) -> None:
        self._client.log_dict(self.id, value, name)

    def log_folder(self, folder: Path, name: str) -> None:
        self._client.log_artifacts(self.id, str(folder), name)

    def tag(self, **tags: object) -> None:
        for name, value in tags.items():
            self._client.set_tag(self.id, name, value)

    def schedule(self) -> None:
        self._client.update_run(self.id, status="SCHEDULED")

    @contextmanager
    def running(self) -> Iterator[None]:
        self._client.update_run(self.id, status="RUNNING")
        try:
            yield
        except BaseException as error:
            # A lost server would be retried for minutes, and a second error would hide the first.
            if not re.search(LOST_SERVER, str(error)):
                with suppress(Exception):
                    self._client.set_terminated(self.id, "FAILED")
            raise
        self._client.set_terminated(self.id, "FINISHED")

    def register_folder(self, folder: Path, name: str, tags: Mapping[str, str]) -> str:
        """Register a folder's files as a version of the model `name`, and return its `models:/` URI."""
        from mlflow.exceptions import MlflowException

        self.log_folder(folder, "model")
        try:
            self._client.create_registered_model(name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        source = f"{self._client.get_run(self.id).info.artifact_uri}/model"
        tags = {**tags, SIZES_TAG: file_sizes(folder)}
        version = self._client.create_model_version(name, source, self.id, tags)
        return f"models:/{name}/{version.version}"
