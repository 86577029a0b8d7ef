"""Finding trained storytellers in MLflow, by version, alias or run."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from storymine.errors import InputError
from storymine.store.catalogue import ModelVersion
from storymine.store.files import undamaged
from storymine.store.registry import STORYTELLER, Registry, model_folder
from storymine.store.workspace import Workspace

CHAMPION = "champion"
_NO_MODEL_ADVICE = (
    "Train one with `storymine run`, or name a model's folder, its workspace or MLFLOW_TRACKING_URI."
)
_RUN_ADVICE = "Restore it from a backup, or delete the run in `storymine ui` and use `storymine run` again."
_RUN = re.compile(r"(?:runs:/)?([0-9a-f]{32})(?:/.*)?")
_MODEL = re.compile(r"(?:models:/(?P<name>[^/@]+)[/@]|@)?(?:v?(?P<number>[0-9]{1,9})|(?P<alias>[\w-]+))")


@dataclass(frozen=True)
class Trained:
    """The MLflow run of one storyteller."""

    registry: Registry
    run_id: str
    name: str
    version: str | None
    """Its number in the registry, if it has one."""
    parameters: dict[str, str]
    tags: dict[str, str]
    figures: dict[str, float]

    @property
    def mark(self) -> str:
        """A short label for reports: `v3`, or the start of the run id if the model is not registered."""
        return f"v{self.version}" if self.version else self.run_id[:8]

    @property
    def uri(self) -> str:
        return f"models:/{STORYTELLER}/{self.version}" if self.version else f"runs:/{self.run_id}"

    def has(self, artifact: str) -> bool:
        listed = self.registry.lookup("list_artifacts", self.run_id, artifact.rpartition("/")[0] or None)
        return artifact in (each.path for each in listed)

    @contextmanager
    def fetched(self, artifact: str) -> Iterator[Path]:
        """Download one of the run's JSON artifacts, check that it parses, and yield its temporary path."""
        uri = f"runs:/{self.run_id}/{artifact}"
        with TemporaryDirectory() as folder:
            path = self.registry.download(uri, Path(folder))
            with undamaged(uri, _RUN_ADVICE):
                json.loads(path.read_bytes())
            yield path


def find_trained(registry: Registry, spec: str) -> Trained | None:
    """Find a storyteller by `models:/` or `runs:/` URI, or by a bare version number, alias or run id."""
    versions = _versions(registry)
    if run := _RUN.fullmatch(spec):
        return _trained(registry, run[1], versions)
    number = _number(registry, spec, versions)
    found = versions.get(number)
    return _trained(registry, found.run_id, {number: found}) if found else None


@contextmanager
def storyteller_folder(
    workspace: Workspace, spec: str | int | os.PathLike[str] | None
) -> Iterator[tuple[Path, str]]:
    """Yield a model's folder and its URI. The default is the champion or, without one, the newest version."""
    uri, registry = str(spec) if isinstance(spec, int) else os.fspath(spec or ""), Registry(workspace)
    if not uri or (not Path(uri).expanduser().is_dir() and (_MODEL.fullmatch(uri) or _RUN.fullmatch(uri))):
        versions = _versions(registry)
        number = _number(registry, uri or CHAMPION, versions) or (0 if uri else _newest_real(versions))
        if number not in versions:
            where = "MLflow" if registry.server else workspace.folder
            has = f"Its versions go up to {max(versions)}." if versions else _NO_MODEL_ADVICE
            if uri == CHAMPION and versions:
                has += " `storymine promote` makes one the champion."
            raise InputError(f"{where} has no {f'model {uri}' if uri else 'trained model'}. {has}")
        uri = f"models:/{STORYTELLER}/{number}"
    with model_folder(workspace, os.path.expanduser(uri)) as folder:  # noqa: PTH111 - a Path would fold a URI's //
        yield folder, uri


def has_real_model(registry: Registry) -> bool:
    """Whether there is a champion, or any version that learned from more than the synthetic sample."""
    versions = _versions(registry)
    return bool(_number(registry, CHAMPION, versions)) or any(map(_is_real, versions.values()))


def all_trained(registry: Registry) -> list[Trained]:
    """Every registered version whose run was not deleted, the oldest first."""
    versions = sorted(_versions(registry).items())
    return [found for n, each in versions if (found := _trained(registry, each.run_id, {n: each}))]


def champion_uri(registry: Registry) -> str | None:
    number = _number(registry, CHAMPION, _versions(registry))
    return f"models:/{STORYTELLER}/{number}" if number else None


def crown(trained: Trained) -> None:
    """Give the model the `champion` alias, after checking that its files are complete."""
    trained.registry.require_whole(trained.uri)
    trained.registry.lookup("set_registered_model_alias", STORYTELLER, CHAMPION, trained.version)


def _number(registry: Registry, spec: str, versions: dict[int, ModelVersion]) -> int:
    """The version that `spec` names, or 0."""
    if run := _RUN.fullmatch(spec):
        return next((number for number, each in versions.items() if each.run_id == run[1]), 0)
    model = _MODEL.fullmatch(spec)
    if model and model["name"] not in (None, STORYTELLER):
        raise InputError(f"{spec} is no storyteller. Those are the versions of models:/{STORYTELLER}.")
    if not (model and versions):
        return 0
    if model["number"] or model["alias"] == "latest":
        return int(model["number"] or max(versions))
    return registry.catalogue.aliases(STORYTELLER).get(model["alias"], 0)


def _newest_real(versions: dict[int, ModelVersion]) -> int:
    """The newest version, passing over those of the synthetic sample if there are others."""
    return max(versions, key=lambda number: (_is_real(versions[number]), number), default=0)


def _is_real(version: ModelVersion) -> bool:
    return version.tags.get("synthetic") != "True"


def _versions(registry: Registry) -> dict[int, ModelVersion]:
    return registry.catalogue.versions(STORYTELLER)


def _trained(registry: Registry, run_id: str, versions: dict[int, ModelVersion]) -> Trained | None:
    run = registry.lookup("get_run", run_id)
    if not run or run.info.lifecycle_stage != "active":
        return None
    version = next((str(number) for number, each in versions.items() if each.run_id == run_id), None)
    data = run.data
    return Trained(registry, run_id, run.info.run_name, version, data.params, data.tags, data.metrics)
