"""Running a study's trainings as MLflow runs nested in the study's run. Finished ones are skipped."""

from collections.abc import Sequence

from storymine.counts import counted
from storymine.pipeline.checks import check_storyteller
from storymine.pipeline.launch.events import Event
from storymine.pipeline.launch.processes import Listener, launch_trainer
from storymine.pipeline.plan import Plan
from storymine.pipeline.running import left_by_trainer, update_inputs
from storymine.pipeline.targets import training_inputs
from storymine.pipeline.training import finished_story, story_training
from storymine.store.registry import Run
from storymine.store.trained import Trained, find_trained
from storymine.store.workspace import Workspace
from storymine.studies.arms import Arm

_PARENT = "mlflow.parentRunId"


def check_arms(workspace: Workspace, arms: Sequence[Arm]) -> None:
    """Check every arm's settings first, so that the last arm does not fail after days of training."""
    for plan in _distinct_inputs(workspace, arms):
        check_storyteller(plan)


def train_arms(
    workspace: Workspace, arms: Sequence[Arm], parent: Run, listener: Listener
) -> dict[str, list[Trained]]:
    for plan in _distinct_inputs(workspace, arms):
        update_inputs(plan, lambda event: None if event.kind == "skipped" else listener(event))

    plans = {arm.name: [Plan(workspace, settings) for settings in arm.seeds] for arm in arms}
    pending = {}
    with workspace.locked():
        for name, seeds in plans.items():
            for plan in seeds:
                training = story_training(plan)
                run, _ = training.open_run(plan, parent.id, name)
                if training.finished(plan.settings.evaluation.score_test):
                    listener(Event(kind="skipped", stage=f"{name}, seed {plan.settings.seed}"))
                else:
                    run.schedule()
                    pending[run.id] = plan
    if pending:
        listener(Event(kind="note", stage="study", text=f"{counted(len(pending), 'training')} to do"))
        first, *rest = pending.values()
        launch_trainer(first, "train", listener, then=rest)
    return {name: [_nested_run(plan, parent) for plan in seeds] for name, seeds in plans.items()}


def _distinct_inputs(workspace: Workspace, arms: Sequence[Arm]) -> list[Plan]:
    plans = (Plan(workspace, arm.seeds[0]) for arm in arms)
    return list({training_inputs(plan): plan for plan in plans}.values())


def _nested_run(plan: Plan, parent: Run) -> Trained:
    """Find a finished training, and nest its run in the study's unless it belongs to another study."""
    trained = find_trained(parent.registry, left_by_trainer(finished_story(plan)).run_id)
    assert trained
    if _PARENT not in trained.tags:
        Run(parent.registry, trained.run_id).tag(**{_PARENT: parent.id})
    return trained
