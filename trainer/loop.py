"""The one DeepSpeed training loop."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from typing import Any, Literal, Protocol

import deepspeed
import numpy as np
import torch
from deepspeed.accelerator import get_accelerator
from torch import Tensor, nn

from storymine.conf.deepspeed_config import deepspeed_config
from storymine.conf.settings import Optimiser, Settings
from storymine.counts import counted
from storymine.errors import InputError
from storymine.pipeline.launch.events import Event, emit
from storymine.store.registry import Run
from storymine.trainer.checkpoints import Checkpoints, Progress
from storymine.trainer.ranks import Ranks

_STEPS_PER_POINT, _SECONDS_PER_LOG = 10, 20


class Task(Protocol):
    """A network, its loss and its training examples, which are numbered from 0 to len(weights) − 1."""

    @property
    def network(self) -> nn.Module: ...

    weights: np.ndarray
    """How many terms, such as tokens, each example adds to the loss."""
    seed: int
    criterion: str
    """The validation metric that picks the best epoch. "loss" is minimised, and any other is maximised."""

    def prepare(self, examples: np.ndarray) -> Any:
        """Prepare a batch for `loss`, one step ahead in another thread. It must draw no random numbers."""

    def loss(self, forward: Callable[..., Tensor], prepared: Any, epoch: int) -> Tensor:
        """The summed loss of the examples. `forward` calls the network. Every parameter must take part."""

    def validate(self) -> dict[str, float]: ...


@dataclass(frozen=True)
class Loop:
    label: str
    task: Task
    optimiser: Optimiser
    settings: Settings
    ranks: Ranks
    checkpoints: Checkpoints
    run: Run | None
    """None on all ranks but the leader."""

    def fit(self) -> Progress:
        """Train from the latest checkpoint, if there is one, to the last epoch."""
        progress = self.checkpoints.progress() or Progress(learning_rate=self.optimiser.learning_rate)
        if self.run:
            self.run.catch_up(progress.curves)
        if progress.epoch >= self.optimiser.epochs:
            return progress
        self.ranks.meet()  # the leader may have waited long for MLflow
        engine = self._engine()
        if progress.step:
            self.checkpoints.resume(engine, progress)
            more = f" and {counted(progress.batches, 'step')}" * bool(progress.batches)
            self._report("note", f"resumed after epoch {progress.epoch}{more}")
        while progress.epoch < self.optimiser.epochs:
            started = time.monotonic() - progress.seconds
            self._train_epoch(engine, progress, started)
            self._judge_epoch(engine, progress)
            progress.curves.append(("epoch_seconds", progress.step, time.monotonic() - started))
            self.checkpoints.save(engine, progress, self.ranks)
            self._log(progress)
        engine.destroy()
        return progress

    def _engine(self) -> deepspeed.DeepSpeedEngine:
        network = self.task.network.to(self.ranks.device)
        learned = [weight for weight in network.parameters() if weight.requires_grad]
        adam = torch.optim.Adam(learned, betas=self.optimiser.betas, fused=True)
        config = deepspeed_config(self.settings.deepspeed) | {
            # DeepSpeed wants a batch size, but the loop makes the batches and scales the loss itself.
            "train_micro_batch_size_per_gpu": math.ceil(self.optimiser.batch_size / self.ranks.count),
            "gradient_clipping": self.optimiser.clip,
        }
        return deepspeed.initialize(model=network, optimizer=adam, config=config)[0]

    def _train_epoch(self, engine: deepspeed.DeepSpeedEngine, progress: Progress, started: float) -> None:
        ranks, weights, size = self.ranks, self.task.weights, self.optimiser.batch_size
        for group in engine.optimizer.param_groups:
            group["lr"] = progress.learning_rate
        engine.train()
        # DeepSpeed's checkpoints hold no random state, so all of it is derived from the seed and the step.
        order = np.random.default_rng([self.task.seed, progress.epoch]).permutation(len(weights))
        batches = [order[start : start + size] for start in range(0, len(order), size)]
        loss_sum = torch.tensor(progress.loss_sum * ranks.leads, device=ranks.device)
        remaining, saved, logged = batches[progress.batches :], time.monotonic(), time.monotonic()
        shares = [batch[ranks.rank :: ranks.count] for batch in remaining]
        # A rank left without examples must still take part in the reduction, with a weight of zero.
        ahead = self._prefetched(own if len(own) else order[:1] for own in shares)
        for batch, own, prepared in zip(remaining, shares, ahead, strict=True):
            random = np.random.default_rng([self.task.seed, progress.step, ranks.rank, 1])
            torch.manual_seed(int(random.integers(2**62)))
            loss = self.task.loss(engine, prepared, progress.epoch) * float(len(own) > 0)
            weight = int(weights[batch].sum())
            engine.backward(loss * ranks.count / weight)  # DeepSpeed averages over ranks
            engine.step()
            progress.step, progress.batches = progress.step + 1, progress.batches + 1
            loss_sum, progress.weight_sum = loss_sum + loss.detach(), progress.weight_sum + weight
            is_last = progress.batches == len(batches)
            if progress.batches % _STEPS_PER_POINT == 0 or is_last:
                mean = self._finite(ranks.total(loss_sum) / progress.weight_sum, progress)
                progress.curves.append(("train/loss", progress.step, mean))
                loss_sum, progress.weight_sum = torch.zeros_like(loss_sum), 0
            self._report_step(progress, len(batches))
            # The ranks' clocks differ, so the leader's decides.
            now, interval = time.monotonic(), self.settings.deepspeed.checkpoint_seconds
            saves, logs = ranks.from_leader((now - saved >= interval, now - logged >= _SECONDS_PER_LOG))
            if saves and not is_last:
                progress.loss_sum, progress.seconds = (
                    self._finite(ranks.total(loss_sum), progress),
                    now - started,
                )
                self.checkpoints.save(engine, progress, ranks)
                saved = time.monotonic()
            if logs:
                self._log(progress)
                logged = time.monotonic()
        progress.epoch, progress.batches, progress.loss_sum, progress.seconds = progress.epoch + 1, 0, 0, 0

    def _log(self, progress: Progress) -> None:
        """Send the points that MLflow lacks. A resumed run repeats some that it has."""
        if self.run:
            self.run.catch_up(progress.curves)
        self.ranks.meet()  # the leader may have waited long for MLflow

    def _report_step(self, progress: Progress, steps_per_epoch: int) -> None:
        loss = next(
            (f", loss {x:.3f}" for name, _, x in reversed(progress.curves) if name == "train/loss"), ""
        )
        text = f"epoch {progress.epoch + 1} of {self.optimiser.epochs}{loss}"
        self._report("progress", text, progress.step, steps_per_epoch * self.optimiser.epochs)

    def _prefetched(self, batches: Iterable[np.ndarray]) -> Iterator[Any]:
        """Prepare each batch in a thread while the step before it runs."""
        use_device = partial(get_accelerator().set_device, self.ranks.device.index)
        with ThreadPoolExecutor(1, initializer=use_device) as thread:
            futures = chain((thread.submit(self.task.prepare, batch) for batch in batches), [None])
            yield from (ready.result() for ready, _ in pairwise(futures) if ready)

    def _judge_epoch(self, engine: deepspeed.DeepSpeedEngine, progress: Progress) -> None:
        engine.eval()
        with torch.no_grad():
            figures = self.ranks.from_leader(self.task.validate() if self.ranks.leads else {})
        self._finite(figures["loss"], progress)
        progress.curves += [(f"val/{name}", progress.step, value) for name, value in figures.items()]
        progress.curves.append(("learning_rate", progress.step, progress.learning_rate))
        print(f"{self.label}: epoch {progress.epoch}: {figures}", flush=True)

        score = -figures["loss"] if self.task.criterion == "loss" else figures[self.task.criterion]
        if progress.best_score is None or score > progress.best_score:
            progress.best_epoch, progress.best_score = progress.epoch, score
            progress.epochs_without_improvement = 0
        else:
            progress.epochs_without_improvement += 1
        if progress.epochs_without_improvement == self.optimiser.patience:
            progress.learning_rate, progress.epochs_without_improvement = progress.learning_rate / 2, 0
        progress.learning_rate *= self.optimiser.decay

    def _finite(self, loss: float, progress: Progress) -> float:
        if not math.isfinite(loss):
            raise InputError(
                f"The loss became {loss} by step {progress.step}. Lower the learning rate. "
                f"The last checkpoint is kept in {self.checkpoints.folder}."
            )
        return loss

    def _report(
        self, kind: Literal["progress", "note"], text: str, completed: int = 0, total: int | None = None
    ) -> None:
        if self.ranks.leads:
            emit(Event(kind=kind, stage=self.label, text=text, completed=completed, total=total))
