"""Pretrain graph encoders, register the best and embed the graphs. Start this with `deepspeed`."""

from storymine.pipeline.launch.events import Event, emit
from storymine.pipeline.plan import Plan
from storymine.pipeline.pretraining import pretraining, pretraining_split
from storymine.trainer.data.spool import remove_spool
from storymine.trainer.embeddings import write_embeddings
from storymine.trainer.grid_search import GridSearch
from storymine.trainer.ranks import Ranks
from storymine.trainer.script import launched


def pretrain(plan: Plan, ranks: Ranks) -> None:
    split = pretraining_split(plan)
    training = pretraining(plan, split)
    if not ranks.leads:
        if not ranks.from_leader(False):
            GridSearch(plan, training, split, ranks).search(None)
        return
    run, outcome = training.open_run(plan)
    with run.running():
        ranks.from_leader(outcome.model is not None)
        if outcome.model is None:
            search = GridSearch(plan, training, split, ranks)
            outcome.model = search.register(search.search(run.id), run)
            outcome.scores = {"val": {candidate.name: loss for candidate, loss in search.losses.items()}}
            outcome.graphs = search.origin
            run.log_json(outcome.scores["val"], "validation_losses.json")
            training.save(outcome)
            remove_spool(training.folder)
        emit(Event(kind="progress", stage="pretrain", text="embedding the graphs"))
        write_embeddings(plan, training.pinned, outcome.model, ranks.device)
    emit(Event(kind="done", stage="pretrain", text=outcome.model))


if __name__ == "__main__":
    launched(pretrain, __doc__)
