"""The parts of derived tables that the workspace's present settings read."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from storymine.conf.loading import stored_settings
from storymine.conf.settings import Data, Settings
from storymine.errors import InputError
from storymine.pipeline.cleaning.deletion import named
from storymine.pipeline.plan import Plan
from storymine.pipeline.targets import stages_behind, training_inputs
from storymine.store.delta.history import History
from storymine.store.workspace import Workspace

SETTINGS_FILE = r"settings-[0-9a-f]{16}\.json"


def current_parts(workspace: Workspace, histories: Mapping[str, History]) -> set[tuple[str, str]]:
    """Return the parts that must be kept, each as its table's path and its data set."""
    state = workspace.state()
    last = {f"{name}/{key}" for name, key in state.last_keys.items()}
    parts = {
        (path, dataset)
        for path, history in histories.items()
        for dataset in history.datasets
        # A part without a digest is partly written, and its interrupted job will resume it.
        if path in last or (dataset in history.records and history.records[dataset].digest is None)
    }
    settings = stored_settings(state.last_settings)
    for each in (settings, settings.model_copy(update={"data": Data()}), *interrupted(workspace).values()):
        parts.update(_planned(workspace, each))
    return parts


def interrupted(workspace: Workspace) -> dict[Path, Settings]:
    """Return, by file, the settings of jobs that started after the workspace last recorded a finished one."""
    state_file = workspace.folder / "workspace.json"
    last, found = stored_settings(workspace.state().last_settings), {}
    for path in named(workspace.logs, SETTINGS_FILE):
        if state_file.exists() and path.stat().st_mtime_ns > state_file.stat().st_mtime_ns:
            with suppress(ValueError):
                found[path] = stored_settings(json.loads(path.read_bytes()))
    return {path: settings for path, settings in found.items() if settings != last}


def _planned(workspace: Workspace, settings: Settings) -> Iterator[tuple[str, str]]:
    with suppress(InputError):  # settings that cannot be run read nothing
        plan = Plan(workspace, settings)
        yield from ((s.output.path, s.output.dataset) for s in stages_behind(plan, *training_inputs(plan)))
