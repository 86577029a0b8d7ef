"""`storymine run` and `storymine train`."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from storymine.cli import options
from storymine.cli.output import print_json, print_table
from storymine.conf.metrics import METRICS

if TYPE_CHECKING:
    from storymine.pipeline.plan import Plan
    from storymine.pipeline.training import Outcome


def run(
    data: options.DataOption = None,
    dataset: options.DatasetOption = None,
    photos: options.PhotosOption = None,
    columns: options.ColumnOption = None,
    backbone: options.BackboneOption = None,
    photo_size: options.PhotoSizeOption = None,
    config: options.ConfigOption = None,
    overrides: options.SetOption = None,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    as_json: options.JsonOption = False,
) -> None:
    """Run every stale stage, from a data set to a registered model."""
    from storymine.cli.progress import report_ingested, working_in
    from storymine.conf.loading import load_settings
    from storymine.ingest.sources import with_columns
    from storymine.ingest.updating import parse_source
    from storymine.pipeline import running
    from storymine.pipeline.launch.events import Event
    from storymine.pipeline.plan import Plan

    place = options.open_workspace(workspace)
    sources = [parse_source(source, photos, backbone, photo_size) for source in data or ()]
    sources = with_columns(sources, columns or ())
    config = config or running.default_preset(place, sources)
    settings = load_settings(config, overrides or ())
    with working_in(place) as listener:
        listener(Event(kind="progress", stage="ingest"))
        report_ingested(running.update_sources(place, sources, settings, dataset), listener)
        plan = Plan(place, settings)
        outcome = running.update_everything(plan, listener)
    _report(plan, outcome, as_json)


def train(
    config: options.ConfigOption = None,
    overrides: options.SetOption = None,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    as_json: options.JsonOption = False,
) -> None:
    """Train a storyteller on tables that are up to date, and print the deepspeed command that does it."""
    from storymine.cli.progress import working_in
    from storymine.pipeline import running
    from storymine.pipeline.checks import check_storyteller
    from storymine.pipeline.targets import remember, training_inputs

    plan = options.open_plan(workspace, config, overrides)
    check_storyteller(plan)
    with working_in(plan.workspace, commands=True) as listener:
        outcome = running.update_storyteller(plan, listener)
    with plan.workspace.locked():
        remember(plan, *training_inputs(plan))
    _report(plan, outcome, as_json)


def _report(plan: "Plan", outcome: "Outcome", as_json: bool) -> None:
    from storymine.pipeline.overlap import plan_overlap
    from storymine.pipeline.status import rejected
    from storymine.store.registry import Registry

    level = plan.settings.evaluation.level
    scores = outcome.shown(plan.settings.evaluation.score_test)
    if as_json:
        result = {
            "model": outcome.model,
            "metrics": scores.get("test", {}),
            "rejected": rejected(plan),
            "validation": scores["val"],
            "level": level,
            "run_id": outcome.run_id,
            "graphs": outcome.graphs,
            "overlap": (overlap := plan_overlap(plan)) and asdict(overlap),
            "stand_in": plan.scores_stand_ins,
        }
        print_json(result)
        return
    rows = (
        [split, *(f"{figures[name]:.4f}" if name in figures else "" for name in METRICS)]
        for split, figures in scores.items()
    )
    print_table([f"{level} level", *(metric.label for metric in METRICS.values())], rows)
    for example in outcome.examples:
        print(f"{example.album}\n  model:     {example.story}\n  reference: {example.reference}")
    if outcome.graphs:
        print(f"\nScene graphs: {outcome.graphs}.")
    if plan.scores_stand_ins:
        print("\nThese scores are stand-ins: stories without photos were told from their captions or words.")
    if plan.is_synthetic:
        print("\nThe built-in sample is synthetic: these scores say nothing about real photos.")
    print(f"\nModel:  {outcome.model}\nMLflow: {Registry(plan.workspace).how_to_open()}")
