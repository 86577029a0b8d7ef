"""Train a storyteller, score it and register it. Start this with the `deepspeed` launcher."""

from functools import partial

from storymine.errors import InputError
from storymine.evaluation import Scorer
from storymine.pipeline.events import Event, emit
from storymine.pipeline.plan import Plan
from storymine.pipeline.training import Training, story_training
from trainer.data.stories import Corpus
from trainer.publishing import log_concept_quality, log_inputs, log_rule_statistics, register, score_split
from trainer.ranks import Ranks
from trainer.script import fitted, launched
from trainer.data.spool import remove_spool
from trainer.tasks.stories import StoryTask
from storymine.models.writers.word_level.vocabulary_building import add_word_forms


def train(scorer: Scorer, plan: Plan, ranks: Ranks) -> None:
    training = story_training(plan)
    try:
        _train(scorer, plan, training, ranks)
    except InputError:
        remove_spool(training.folder)  # the cure changes a setting or an input, and with it the folder
        raise
    if ranks.leads:
        remove_spool(training.folder)


def _train(scorer: Scorer, plan: Plan, training: Training, ranks: Ranks) -> None:
    settings = plan.settings
    task = StoryTask(Corpus(plan, training.pinned, training.folder), scorer)
    ranks.meet()  # every rank has mapped the spool before any removes it
    if task.corpus.incomplete and ranks.leads:
        text = f"left out {task.corpus.incomplete:,} stories whose photos lack a vector or a scene graph"
        emit(Event(kind="note", text=text))
    with fitted("train", task, settings.training, training, plan, ranks) as tracked:
        if tracked is None:
            return
        run, outcome = tracked
        emit(Event(kind="progress", stage="train", text="scoring and registering"))
        if settings.network.language_model and settings.deepspeed.precision != "fp32":
            # Its frozen weights were rounded too, and those of the registered model will not be.
            learned, task.network = task.network, task.network.design.build(task.network.vocabulary)
            task.network.to(ranks.device).eval().load_state_dict(learned.state_dict())
        log_inputs(task, run, outcome)
        add_word_forms(task.corpus, task.network.vocabulary)
        if settings.uses_concepts and not outcome.scores:
            log_rule_statistics(task, run)
        for split in ("val", "test") if settings.evaluation.score_test else ("val",):
            if split not in outcome.scores:
                score_split(task, split, run, outcome)
                log_concept_quality(task, split, run)
        outcome.model = outcome.model or register(task, run, outcome)
    emit(Event(kind="done", stage="train", text=outcome.model))


if __name__ == "__main__":
    with Scorer() as shared:
        launched(partial(train, shared), __doc__)
