"""`storymine promote`."""

from dataclasses import asdict
from typing import Annotated

import typer

from storymine.cli import options
from storymine.cli.judging import measures as judging
from storymine.cli.output import print_json
from storymine.conf.metrics import MetricName


def promote(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A registered version, alias or run.")],
    metric: Annotated[
        MetricName | None, typer.Option(help="The metric. Default: the champion's training.select_by.")
    ] = None,
    level: judging.LevelOption = None,
    common: judging.CommonOption = False,
    force: Annotated[bool, typer.Option("--force", help="Move the alias without comparing.")] = False,
    as_json: options.JsonOption = False,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
) -> None:
    """Make a model the champion if it beats the current one on validation data. Exits 1 if it does not."""
    from storymine.comparing import promotion

    result = promotion.promote(options.open_workspace(workspace), model, metric, level, common, force)
    if as_json:
        print_json(asdict(result))
    elif result.is_champion:
        print(f"{result.challenger} is the champion. {result.reason}")
    else:
        print(f"{result.previous} stays the champion. {result.reason} --force moves the alias anyway.")
    raise typer.Exit(0 if result.is_champion else 1)
