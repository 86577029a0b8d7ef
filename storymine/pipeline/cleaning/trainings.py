"""The folders of `checkpoints/`, and what each no longer needs."""

import shutil
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from uuid import uuid4

from storymine.pipeline.cleaning.deletion import Deletion, deleting, named
from storymine.pipeline.cleaning.runs import TrackedRun
from storymine.pipeline.training import FORMAT_VERSION, Outcome
from storymine.store.files import read_versioned, write_atomically
from storymine.store.workspace import Workspace

_OUTCOME = r"outcome-[0-9a-f-]+\.json"


class TrainingFolder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.outcomes = {
            path: Outcome(**read_versioned(path, FORMAT_VERSION)) for path in named(folder, _OUTCOME)
        }
        """The training's outcome files: one for each MLflow store that has a run of it."""
        self.run_ids = {outcome.run_id for outcome in self.outcomes.values()}

    def is_finished(self, runs: Mapping[str, TrackedRun]) -> bool:
        """Whether the training has ended. A candidate of the grid search ends without a model."""
        return any(
            each.model or (each.run_id in runs and runs[each.run_id].is_finished)
            for each in self.outcomes.values()
        )

    def deleting_resume_state(self) -> Iterator[Deletion]:
        """Yield deletions of resume state. The best weights stay, for later scoring or decoding."""
        yield from deleting("resume checkpoint", self.folder, _resume_state(self.folder))
        yield from self.deleting_spool()

    def deleting_spool(self) -> Iterator[Deletion]:
        """Yield the deletion of the spool, which a training that resumes makes again."""
        for spool in named(self.folder, r"spool(-\d+)?(\.partial|\.[0-9a-f]{32})?"):
            size = sum(path.lstat().st_size for path in spool.iterdir())
            yield Deletion("training's copy of its tables", str(spool), size, partial(_delete_spool, spool))

    def deleting_all(self) -> Iterator[Deletion]:
        """Yield deletions of every file of the training.

        `progress.json` goes first and the outcomes last, so that an interrupted cleaning finds the folder
        again.
        """
        files = _checkpoints(self.folder) + list(self.outcomes)
        yield from self.deleting_spool()
        yield from deleting("training on removed rows", self.folder, files)

    def deleting_examples(self, path: Path) -> Iterator[Deletion]:
        if self.outcomes[path].examples:
            contents = self.outcomes[path].model_copy(update={"examples": []}).model_dump_json(indent=1)
            rewrite = partial(write_atomically, path, contents.encode())
            yield Deletion("example stories", str(path), 0, rewrite)


def training_folders(workspace: Workspace) -> list[TrainingFolder]:
    folders = filter(Path.is_dir, named(workspace.checkpoints, r".+-[0-9a-f]{16}"))
    return [TrainingFolder(folder) for folder in folders]


def _checkpoints(folder: Path) -> list[Path]:
    weights = named(folder, r"best-\d+\.safetensors|\..+\.(partial|lock)")
    return named(folder, r"progress\.json") + _resume_state(folder) + weights


def _resume_state(folder: Path) -> list[Path]:
    """DeepSpeed's files, and the checkpoint of an epoch that was not validated yet."""
    states = [path for each in named(folder, r"latest-\d+(-\d+)?") for path in named(each, r".+_states\.pt")]
    unvalidated = [path for each in named(folder, "unvalidated") for path in _checkpoints(each)]
    return states + unvalidated + named(folder, r"zero_to_(fp32|torch)\.py")


def _delete_spool(spool: Path) -> None:
    """Rename the spool before deleting it, so that a training never reads a half-deleted one."""
    shutil.rmtree(spool.rename(spool.with_suffix(f".{uuid4().hex}")))
