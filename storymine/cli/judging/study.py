"""`storymine study`."""

from pathlib import Path
from typing import Annotated

import typer

from storymine.cli.ingest import SOURCE_HELP, report_ingested
from storymine.cli.judging import measures as judging
from storymine.cli.judging.compare import comparison_figures
from storymine.cli.options import DEFAULT_WORKSPACE, JsonOption, SetOption, WorkspaceOption
from storymine.cli.output import print_json, print_report


def study(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME", help="vscmr, sgemb, training-size, training-size-cpu, sources, or a YAML file."
        ),
    ],
    data: Annotated[
        list[str] | None,
        typer.Option("--data", metavar="KIND:PATH", help=f"{SOURCE_HELP} Repeatable. Default: as for `run`."),
    ] = None,
    config: Annotated[
        str | None, typer.Option(help="A preset or YAML file in place of the study's own, to run it small.")
    ] = None,
    overrides: SetOption = None,
    seeds: Annotated[
        str | None, typer.Option(metavar="SEED,...", help="The seeds to train with. Default: the study's.")
    ] = None,
    rules_from: Annotated[
        list[str] | None,
        typer.Option(metavar="DATASET", help="Also try the rules of this ingested data set. Repeatable."),
    ] = None,
    glove: judging.GloveOption = None,
    output: judging.OutputOption = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Train a paper's models over seeds, and make its tables. Run it again to resume."""
    from storymine.cli.progress import working_in
    from storymine.comparing.reporting import publish
    from storymine.conf.loading import load_settings
    from storymine.conf.study import load_study
    from storymine.evidence.kinds import chosen_evidence, stages_read
    from storymine.ingest.updating import parse_source
    from storymine.pipeline import running
    from storymine.store.workspace import Workspace
    from storymine.studies.arms import arms
    from storymine.studies.report import floor_of
    from storymine.studies.running import run_study

    place, stated, name = Workspace(workspace), load_study(name), Path(name).stem
    if seeds is not None:
        numbers = [load_settings(None, [f"seed={text}"]).seed for text in seeds.split(",")]
        stated = stated.model_copy(update={"seeds": numbers})
    sources = [parse_source(source) for source in data or ()]
    config = config or running.default_preset(place, sources) or stated.config
    planned = arms(stated, config, overrides or (), rules_from or ())
    with working_in(place) as listener:
        widest = max(
            (arm.seeds[0] for arm in planned),
            key=lambda each: "scene_graphs" in stages_read(chosen_evidence(each)),
        )
        report_ingested(running.update_sources(place, sources, widest, None), listener)
        found = run_study(place, name, stated, config, overrides or (), planned, glove, listener)
    figures = comparison_figures(found.comparison, stated.metric, floor_of(planned))
    figures["models"] = {arm: [model.uri for model in models] for arm, models in found.trained.items()}
    published = publish(place, f"study-{name}", found.document, folder=output, run=found.run, figures=figures)
    if as_json:
        print_json(figures | {"report": str(published.folder), "run_id": published.run_id})
    else:
        print_report(found.document, published.folder)
