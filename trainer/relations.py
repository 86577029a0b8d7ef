"""Train a relation classifier, score it and register it. Start this with the `deepspeed` launcher."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from storymine.pipeline.launch.events import Event, emit
from storymine.pipeline.plan import Plan
from storymine.pipeline.training import relation_training
from storymine.store.registry import RELATION_CLASSIFIER, Run
from storymine.trainer.ranks import Ranks
from storymine.trainer.script import fitted, launched
from storymine.trainer.tasks.relations import RelationTask


def train(plan: Plan, ranks: Ranks) -> None:
    settings = plan.settings
    training = relation_training(plan)
    rows = pa.concat_tables(
        plan.tables.read(part, version=seen.version) for part, seen in training.pinned.items()
    )
    task = RelationTask(rows, settings.relations)
    with fitted("relations", task, settings.relations, training, plan, ranks) as tracked:
        if tracked is None:
            return
        run, outcome = tracked
        emit(Event(kind="progress", stage="relations", text="scoring and registering"))
        for split in ("val", "test") if settings.evaluation.score_test else ("val",):
            if split not in outcome.scores:
                outcome.scores[split] = task.scores(split)
                run.log_figures(outcome.scores[split], f"{split}/best/")
        outcome.model = outcome.model or register(task, run, [part.dataset for part in training.pinned])
    emit(Event(kind="done", stage="relations", text=outcome.model))


def register(task: RelationTask, run: Run, datasets: list[str]) -> str:
    classifier, tags = task.classifier(), {"trained_on": ",".join(datasets)}
    run.tag(**tags)
    run.log_figures({"threshold": classifier.threshold})
    with TemporaryDirectory() as folder:
        classifier.save(Path(folder, "classifier"))
        return run.register_folder(Path(folder, "classifier"), RELATION_CLASSIFIER, tags)


if __name__ == "__main__":
    launched(train, __doc__)
