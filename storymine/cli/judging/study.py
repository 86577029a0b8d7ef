"""`storymine study`."""

from pathlib import Path
from typing import Annotated

import typer

from storymine.cli import options
from storymine.cli.judging import measures as judging
from storymine.cli.judging.compare import comparison_figures
from storymine.cli.output import print_report


def study(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME", help="vscmr, sgemb, training-size, training-size-cpu, sources, or a YAML file."
        ),
    ],
    data: options.DataOption = None,
    config: Annotated[
        str | None, typer.Option(help="A preset or YAML file to use instead of the study's settings.")
    ] = None,
    overrides: options.SetOption = None,
    seeds: Annotated[
        str | None, typer.Option(metavar="SEED,...", help="The seeds to train with. Default: the study's.")
    ] = None,
    rules_from: Annotated[
        list[str] | None,
        typer.Option(metavar="DATASET", help="Also try the rules of this ingested data set. Repeatable."),
    ] = None,
    glove: judging.GloveOption = None,
    output: judging.OutputOption = None,
    as_json: options.JsonOption = False,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
) -> None:
    """Train a paper's models with several seeds, and make its tables. Run it again to resume."""
    from storymine.cli.progress import report_ingested, working_in
    from storymine.comparing.reporting import publish
    from storymine.conf.loading import load_settings
    from storymine.conf.study import load_study
    from storymine.evidence.kinds import chosen_evidence, stages_read
    from storymine.ingest.updating import parse_source
    from storymine.pipeline import running
    from storymine.studies.arms import arms
    from storymine.studies.report import floor_of
    from storymine.studies.running import run_study

    place, design, name = options.open_workspace(workspace), load_study(name), Path(name).stem
    if seeds is not None:
        numbers = [load_settings(None, [f"seed={text}"]).seed for text in seeds.split(",")]
        design = design.model_copy(update={"seeds": numbers})
    sources = [parse_source(source) for source in data or ()]
    config = config or running.default_preset(place, sources) or design.config
    planned = arms(design, config, overrides or (), rules_from or ())
    with working_in(place) as listener:
        # An arm with scene graphs also reads the data sets of unlabelled photos and of relations.
        widest = max(planned, key=lambda arm: "scene_graphs" in stages_read(chosen_evidence(arm.seeds[0])))
        report_ingested(running.update_sources(place, sources, widest.seeds[0], None), listener)
        result = run_study(place, name, design, config, overrides or (), planned, glove, listener)
    figures = comparison_figures(result.comparison, design.metric, floor_of(planned))
    figures["models"] = {arm: [model.uri for model in models] for arm, models in result.trained.items()}
    published = publish(place, f"study-{name}", result.document, figures, folder=output, run=result.run)
    print_report(result.document, published, as_json)
