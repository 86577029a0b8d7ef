"""The search over graph encoders' sizes, each candidate a nested MLflow run."""

from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from storymine.conf.loading import without
from storymine.evidence.graphs import describe_graphs
from storymine.models.graphs.stored_encoder import save_encoder
from storymine.pipeline.pinned import PinnedTables
from storymine.pipeline.plan import Plan
from storymine.pipeline.pretraining import GraphPhoto
from storymine.pipeline.training import Training
from storymine.store.registry import GRAPH_ENCODER, Run
from storymine.trainer.checkpoints import Checkpoints
from storymine.trainer.data.graphs import load_graphs
from storymine.trainer.ranks import Ranks
from storymine.trainer.script import fitted
from storymine.trainer.tasks.labels import Candidate, LabelTask, grid

_SEARCH_SETTINGS = {"widths", "lstm_widths", "layers", "ablations"}


class GridSearch:
    def __init__(
        self, plan: Plan, training: Training, split: dict[str, list[GraphPhoto]], ranks: Ranks
    ) -> None:
        self._plan, self._training, self._ranks = plan, training, ranks
        tables = PinnedTables(plan, training.pinned)
        self._train, self._val = load_graphs(tables, split, training.folder)
        ranks.meet()  # every rank has mapped the spool before any removes it
        self.origin = describe_graphs(tables, plan.pretrained)
        self.losses: dict[Candidate, float] = {}
        """Each candidate's best validation loss per label."""

    def search(self, parent: str | None) -> Candidate:
        """Fit every candidate that is not fitted yet, and return the one with the lowest loss."""
        settings = self._plan.settings.pretraining
        for candidate in grid(settings):
            self._fit(candidate, parent)
        winner = min(self.losses, key=self.losses.__getitem__)
        for candidate in winner.ablations() if settings.ablations else ():
            self._fit(candidate, parent)
        return winner

    def register(self, winner: Candidate, run: Run) -> str:
        task, checkpoints = self._task(winner), Checkpoints(self._training_of(winner).folder)
        progress = checkpoints.progress()
        assert progress and task.network.encoder
        task.network.load_state_dict(checkpoints.best_weights(progress))
        run.tag(graphs=self.origin, winner=winner.name)
        sizes = {"train/photos": len(self._train), "val/photos": len(self._val)}
        run.log_figures({"val/loss": self.losses[winner], **sizes})
        with TemporaryDirectory() as folder:
            save_encoder(task.network.encoder, Path(folder))
            tags = {"graphs": self.origin, "design": winner.name}
            return run.register_folder(Path(folder), GRAPH_ENCODER, tags)

    def _fit(self, candidate: Candidate, parent: str | None) -> None:
        plan, task, loss = self._plan, self._task(candidate), 0.0
        training, optimiser = self._training_of(candidate), plan.settings.pretraining
        with fitted("pretrain", task, optimiser, training, plan, self._ranks, parent) as tracked:
            if tracked:
                with torch.no_grad():
                    loss = task.validate()["loss"]
                # A run that is reused from an earlier grid moves under this grid's parent run.
                tracked[0].tag(graphs=self.origin, **{"mlflow.parentRunId": parent})
                tracked[0].log_figures({"val/best_loss": loss})
        self.losses[candidate] = self._ranks.from_leader(loss)

    def _task(self, candidate: Candidate) -> LabelTask:
        return LabelTask(self._train, self._val, candidate, self._plan.settings)

    def _training_of(self, candidate: Candidate) -> Training:
        """The candidate's training. Its key omits the rest of the grid, so that a larger grid reuses it."""
        shared = without(self._plan.settings.pretraining.for_keys(), _SEARCH_SETTINGS)
        return self._training.variant(candidate.name, pretraining=shared | asdict(candidate))
