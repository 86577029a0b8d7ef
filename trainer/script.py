"""What every training script shares: its arguments, its ranks, and an MLflow run around the loop."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from storymine.conf.loading import load_settings
from storymine.conf.settings import Optimiser
from storymine.pipeline.launch.arguments import plan_from, script_parser
from storymine.pipeline.launch.events import Event, emit, reporting_faults
from storymine.pipeline.plan import Plan
from storymine.pipeline.training import Outcome, Training
from storymine.store.registry import Run
from storymine.trainer.checkpoints import Checkpoints
from storymine.trainer.loop import Loop, Task
from storymine.trainer.ranks import Ranks, join_ranks


def launched(main: Callable[[Plan, Ranks], None], description: str | None) -> None:
    parser = script_parser(description)
    parser.add_argument("--local_rank", type=int, help="set by the launcher")
    parser.add_argument("--then", action="append", default=[], help="a further --config, to do afterwards")
    with reporting_faults():
        arguments = parser.parse_args()
        plan = plan_from(arguments)
        with join_ranks(plan.workspace) as ranks:
            main(plan, ranks)
            for config in arguments.then:
                ranks.meet()  # the next training may be this one again
                main(Plan(plan.workspace, load_settings(config, arguments.overrides)), ranks)


@contextmanager
def fitted(
    label: str,
    task: Task | None,
    optimiser: Optimiser,
    training: Training,
    plan: Plan,
    ranks: Ranks,
    parent: str | None = None,
) -> Iterator[tuple[Run, Outcome] | None]:
    """Train the task's network, or resume its training. A writer without weights has no task.

    On the leading rank, the block then runs with the network's best weights in float32. It gets the open
    MLflow run and an outcome to fill in, which is saved after the block. Other ranks get None.
    """
    checkpoints = Checkpoints(training.folder)
    if task and ranks.leads:
        if checkpoints.discard_damaged(optimiser.epochs):
            text = f"the checkpoint in {training.folder} cannot be resumed, so the training starts again"
            emit(Event(kind="note", stage=label, text=text))
        if checkpoints.progress() is None:
            training.forget_scored()
    ranks.meet()
    if not ranks.leads:
        if task:
            Loop(label, task, optimiser, plan.settings, ranks, checkpoints, None).fit()
        yield None
        return
    run, outcome = training.open_run(plan, parent)
    with run.running():
        if task:
            progress = Loop(label, task, optimiser, plan.settings, ranks, checkpoints, run).fit()
            task.network.float().to(ranks.device).eval().load_state_dict(checkpoints.best_weights(progress))
            seconds = sum(value for name, _, value in progress.curves if name == "epoch_seconds")
            parameters = sum(parameter.numel() for parameter in task.network.parameters())
            figures = {"training_seconds": seconds, "parameters": parameters}
            run.log_figures({"best_epoch": progress.best_epoch, **figures})
        yield run, outcome
        training.save(outcome)
