"""Train a storyteller, score it and register it. Start this with the `deepspeed` launcher."""

from functools import partial

from storymine.counts import counted
from storymine.errors import InputError
from storymine.evaluation.scorer import Scorer
from storymine.models.writers.kinds import chosen_writer, writer_kind
from storymine.models.writers.protocol import TrainableWriter
from storymine.pipeline.launch.events import Event, emit
from storymine.pipeline.pinned import PinnedTables
from storymine.pipeline.plan import Plan
from storymine.pipeline.training import Training, story_training
from storymine.telling.bundle import Bundle
from storymine.trainer.data.spool import remove_spool
from storymine.trainer.data.stories import load_splits
from storymine.trainer.publishing import log_concept_quality, log_inputs, register, score_split
from storymine.trainer.ranks import Ranks
from storymine.trainer.script import fitted, launched
from storymine.trainer.tasks.stories import StoryScoring, StoryTask


def train(scorer: Scorer, plan: Plan, ranks: Ranks) -> None:
    training = story_training(plan)
    try:
        _train(scorer, plan, training, ranks)
    except InputError:
        remove_spool(training.folder)  # the user must change a setting or input, which changes the folder
        raise
    if ranks.leads:
        remove_spool(training.folder)


def _train(scorer: Scorer, plan: Plan, training: Training, ranks: Ranks) -> None:
    settings, tables, kind = plan.settings, PinnedTables(plan, training.pinned), chosen_writer(plan.settings)
    splits = load_splits(tables, training.folder)
    writer = writer_kind(kind).writer.create(settings, splits["train"], training.folder)
    scoring = StoryScoring(writer, splits, settings, scorer)
    task = StoryTask(writer, scoring) if isinstance(writer, TrainableWriter) else None
    ranks.meet()  # every rank has mapped the spool before any removes it
    if ranks.leads and (incomplete := sum(stories.incomplete for stories in splits.values())):
        text = f"left out {counted(incomplete, 'story')} whose photos lack a vector or a scene graph"
        emit(Event(kind="note", text=text))
    if ranks.leads and (description := writer.describe()):
        emit(Event(kind="note", text=description))
    with fitted("train", task, settings.training, training, plan, ranks) as tracked:
        if tracked is None:
            return
        run, outcome = tracked
        emit(Event(kind="progress", stage="train", text="scoring and registering"))
        if isinstance(writer, TrainableWriter):
            run.log_figures(writer.finish(splits["train"]))
        evidence = {name: each.source.from_tables(tables) for name, each in plan.evidence.items()}
        bundle = Bundle(settings.model, plan.is_synthetic, evidence, kind, writer)
        log_inputs(plan, splits, bundle, run)
        for split in ("val", "test") if settings.evaluation.score_test else ("val",):
            if split not in outcome.scores:
                score_split(scoring, split, run, outcome)
                log_concept_quality(tables, splits[split], split, run)
        outcome.graphs = bundle.tags.get("graphs")
        outcome.model = outcome.model or register(plan, bundle, run)
    emit(Event(kind="done", stage="train", text=outcome.model))


if __name__ == "__main__":
    with Scorer() as shared:
        launched(partial(train, shared), __doc__)
