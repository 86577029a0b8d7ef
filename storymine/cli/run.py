"""`storymine run` and `storymine train`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from storymine.cli.ingest import SOURCE_HELP, report_ingested
from storymine.cli.options import (
    DEFAULT_WORKSPACE,
    BackboneOption,
    ColumnOption,
    ConfigOption,
    DatasetOption,
    JsonOption,
    PhotoSizeOption,
    PhotosOption,
    SetOption,
    WorkspaceOption,
)
from storymine.cli.output import print_json, print_table

if TYPE_CHECKING:
    from storymine.pipeline.plan import Plan
    from storymine.pipeline.training import Outcome


def run(
    data: Annotated[
        list[str] | None,
        typer.Option(
            "--data",
            metavar="KIND:PATH",
            help=f"{SOURCE_HELP} Repeatable. Default: the data used last in this workspace, else the sample.",
        ),
    ] = None,
    dataset: DatasetOption = None,
    photos: PhotosOption = None,
    columns: ColumnOption = None,
    backbone: BackboneOption = None,
    photo_size: PhotoSizeOption = None,
    config: ConfigOption = None,
    overrides: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Do every stale stage, from a data set to a registered model."""
    from storymine.cli.progress import working_in
    from storymine.conf.loading import load_settings
    from storymine.ingest.sources import with_columns
    from storymine.ingest.updating import parse_source
    from storymine.pipeline import running
    from storymine.pipeline.launch.events import Event
    from storymine.pipeline.plan import Plan
    from storymine.store.workspace import Workspace

    place = Workspace(workspace)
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
    config: ConfigOption = None,
    overrides: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Train a storyteller on tables that are up to date, and print the deepspeed command that does it."""
    from storymine.cli.progress import working_in
    from storymine.conf.loading import load_settings
    from storymine.pipeline import running
    from storymine.pipeline.checks import check_storyteller
    from storymine.pipeline.plan import Plan
    from storymine.pipeline.targets import remember, training_inputs
    from storymine.store.workspace import Workspace

    plan = Plan(Workspace(workspace), load_settings(config, overrides or ()))
    check_storyteller(plan)
    with working_in(plan.workspace, commands=True) as listener:
        outcome = running.update_storyteller(plan, listener)
    with plan.workspace.locked():
        remember(plan, *training_inputs(plan))
    _report(plan, outcome, as_json)


def _report(plan: "Plan", outcome: "Outcome", as_json: bool) -> None:
    from storymine.conf.metrics import METRICS
    from storymine.pipeline.overlap import plan_overlap
    from storymine.pipeline.status import rejected
    from storymine.store.registry import Registry

    level = plan.settings.evaluation.level
    scores = outcome.shown(plan.settings.evaluation.score_test)
    if as_json:
        print_json(
            {
                "model": outcome.model,
                "metrics": scores.get("test", {}),
                "rejected": rejected(plan),
                "validation": scores["val"],
                "level": level,
                "run_id": outcome.run_id,
                "graphs": outcome.graphs,
                "overlap": (found := plan_overlap(plan)) and asdict(found),
                "stand_in": plan.scores_stand_ins,
            }
        )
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
        print(
            "\nStories without photos were told from their own captions or words: these scores are stand-ins."
        )
    if plan.is_synthetic:
        print("\nThe built-in sample is synthetic: these scores say nothing about real photos.")
    print(f"\nModel:  {outcome.model}\nMLflow: {Registry(plan.workspace).how_to_open()}")
