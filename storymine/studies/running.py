"""Running a study: its sweep, its trainings, their comparison and the report."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from storymine.comparing.systems import Choices, line_up_sources
from storymine.conf.loading import load_settings, without
from storymine.conf.settings import Settings
from storymine.conf.study import Study
from storymine.evaluation.comparison import Comparison, compare
from storymine.pipeline.launch.events import Event
from storymine.pipeline.launch.processes import Listener
from storymine.pipeline.plan import Plan
from storymine.pipeline.rules.sweep import sweep_rules
from storymine.reports.document import Document
from storymine.reports.sweep import sweep_table
from storymine.store.lineage import fingerprint
from storymine.store.registry import Registry, Run
from storymine.store.trained import Trained
from storymine.store.workspace import Workspace
from storymine.studies.arms import Arm
from storymine.studies.report import study_document
from storymine.studies.training import check_arms, train_arms


@dataclass(frozen=True)
class StudyResult:
    run: Run
    trained: dict[str, list[Trained]]
    comparison: Comparison
    document: Document


def run_study(
    workspace: Workspace,
    name: str,
    study: Study,
    config: str | None,
    overrides: Sequence[str],
    arms: Sequence[Arm],
    glove: Path | None,
    listener: Listener,
) -> StudyResult:
    check_arms(workspace, arms)
    base = Plan(workspace, load_settings(config, overrides))
    run = _study_run(base, name, arms)
    with run.running():
        sweep = None
        if study.sweep:
            grid = study.sweep.counts, study.sweep.confidences
            sweep = sweep_table(sweep_rules(base, *grid, "val", listener))
        trained = train_arms(workspace, arms, run, listener)
        listener(Event(kind="progress", stage="study", text="comparing"))
        tested = all(model.has("references/test.json") for seeds in trained.values() for model in seeds)
        split = "test" if tested and base.settings.evaluation.score_test else "val"
        # Graph models leave out the stories whose photos have no graph, and the report counts those.
        comparison = compare(line_up_sources(workspace, trained, Choices(split=split, common=True)))
        document = study_document(study, base.settings, arms, trained, comparison, sweep, glove)
    return StudyResult(run, trained, comparison, document)


def _study_run(base: Plan, name: str, arms: Sequence[Arm]) -> Run:
    """Return the MLflow run of an earlier call of the same study, finished or not, or else a new run."""
    registry, data = Registry(base.workspace), base.settings.data
    designs = [[arm.name, _design(arm.seeds[0])] for arm in arms]
    key = fingerprint([name, designs, data.model_dump(), str(base.workspace.folder)])
    if run := registry.run_tagged("study_key", key):
        return run
    run = registry.new_run(f"study {name}", {"study": name, "trained_on": ",".join(data.train)})
    run.tag(study_key=key)
    return run


def _design(settings: Settings) -> dict[str, Any]:
    """The settings that identify a study's arm. Unset optional parts are left out, as in a training's key."""
    unset = {name for name in ("evidence", "writer") if not getattr(settings, name)}
    ignored = {"spark", "tables", "deepspeed", "seed", "evaluation.score_test", *unset}
    return without(settings.model_dump(mode="json"), ignored)
