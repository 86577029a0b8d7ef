"""The latest checkpoint, to resume from, and the best weights, to keep."""

import re
import shutil
from contextlib import chdir
from pathlib import Path
from zipfile import is_zipfile

from deepspeed import DeepSpeedEngine
from pydantic import BaseModel
from torch import Tensor

from storymine.errors import DamageError, InputError
from storymine.store.files import read_versioned, write_atomically
from storymine.store.model_files import has_whole_weights
from storymine.store.weights import read_weights, stored_weights, write_weights
from storymine.trainer.ranks import Ranks

FORMAT_VERSION = 3


class Progress(BaseModel):
    """The loop's state after a step. Together with the seed, it determines the rest of the run."""

    format_version: int = FORMAT_VERSION
    learning_rate: float
    epoch: int = 0
    """The number of whole epochs. The next four fields describe the epoch after them."""
    batches: int = 0
    seconds: float = 0
    loss_sum: float = 0
    weight_sum: int = 0
    """With `loss_sum`, what the loss curve's next point has so far."""
    step: int = 0
    best_epoch: int = 0
    best_score: float | None = None
    epochs_without_improvement: int = 0
    """Counted since the best epoch, or since the learning rate was last halved."""
    layout: str = ""
    """The rank count and ZeRO stage: DeepSpeed can resume only with the same."""
    curves: list[tuple[str, int, float]] = []
    """Every (name, step, value) so far."""

    @property
    def tag(self) -> str:
        """The name of DeepSpeed's folder for this state."""
        return f"latest-{self.epoch}" + f"-{self.batches}" * bool(self.batches)


class Checkpoints:
    """Files are named by their step and `progress.json` is replaced last, so a kill leaves one whole."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._progress_file = folder / "progress.json"

    def progress(self) -> Progress | None:
        if not self._progress_file.exists():
            return None
        return Progress.model_validate(read_versioned(self._progress_file, FORMAT_VERSION))

    def resume(self, engine: DeepSpeedEngine, progress: Progress) -> None:
        if progress.layout != _layout(engine):
            raise InputError(
                f"The interrupted training ran with {progress.layout}, not {_layout(engine)}. "
                f"Resume it the same way, or delete {self.folder} to start again."
            )
        with chdir(self.folder):  # DeepSpeed globs the path, in which a "*" would match other workspaces
            loaded, _ = engine.load_checkpoint(".", tag=progress.tag)
        if loaded is None:
            raise InputError(
                f"{self.folder} has lost its latest checkpoint. Delete the folder to start again."
            )

    def discard_damaged(self, epochs: int) -> bool:
        """Forget progress whose files are missing or truncated, and return whether that happened."""
        if damaged := not self._is_whole(epochs):
            self._progress_file.unlink()
        return damaged

    def _is_whole(self, epochs: int) -> bool:
        try:
            progress = self.progress()
        except DamageError:
            return False
        if progress is None:
            return True
        if progress.epoch and not has_whole_weights(self._best(progress)):
            return False
        if progress.epoch >= epochs:
            return True  # nothing will resume
        if progress.format_version < 2:
            return False  # its optimiser state follows an earlier order of the parameters
        # torch saves ZIP archives, whose directory is at their end.
        files = [path.name for path in self.folder.glob(f"{progress.tag}/*.pt") if is_zipfile(path)]
        ranks, stage = map(int, re.findall(r"\d+", progress.layout))
        shards = sum(name.endswith("optim_states.pt") for name in files)
        return any(name.endswith("model_states.pt") for name in files) and (stage == 0 or shards >= ranks)

    def save(self, engine: DeepSpeedEngine, progress: Progress, ranks: Ranks) -> None:
        """Every rank must call this, as each holds a share of the optimiser."""
        latest, best = progress.tag, self._best(progress)
        # ZeRO 2 would store frozen weights even for a network that leaves them out of its state.
        restores = not dict(engine.module.named_parameters()).keys() <= engine.module.state_dict().keys()
        # DeepSpeed ends this call with a barrier.
        engine.save_checkpoint(
            str(self.folder), tag=latest, save_latest=False, exclude_frozen_parameters=restores
        )
        if not ranks.leads:
            return
        if progress.best_epoch == progress.epoch and not progress.batches:
            write_weights(stored_weights(engine.module), best)
        progress.layout, progress.format_version = _layout(engine), FORMAT_VERSION
        write_atomically(self._progress_file, progress.model_dump_json().encode())
        for path in self.folder.glob("latest-*"):
            if path.name != latest:
                shutil.rmtree(path)
        for path in self.folder.glob("best-*.safetensors"):
            if path != best:
                path.unlink()

    def best_weights(self, progress: Progress) -> dict[str, Tensor]:
        return read_weights(self._best(progress), old_names=progress.format_version < 2)

    def _best(self, progress: Progress) -> Path:
        return self.folder / f"best-{progress.best_epoch}.safetensors"


def _layout(engine: DeepSpeedEngine) -> str:
    return f"{engine.world_size} rank(s) and ZeRO {engine.zero_optimization_stage()}"
