"""`storymine promote`."""

from dataclasses import asdict
from typing import Annotated

import typer

from storymine.cli.judging import measures as judging
from storymine.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption
from storymine.cli.output import print_json
from storymine.conf.metrics import MetricName


def promote(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A registered version, alias or run.")],
    metric: Annotated[
        MetricName | None, typer.Option(help="Default: the one that picked the champion's checkpoint.")
    ] = None,
    level: judging.LevelOption = None,
    common: judging.CommonOption = False,
    force: Annotated[bool, typer.Option("--force", help="Move the alias without a contest.")] = False,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Make a model the champion if it beats the present one on validation data. Exits 1 if it does not."""
    from storymine.comparing import promotion
    from storymine.store.workspace import Workspace

    result = promotion.promote(Workspace(workspace), model, metric, level, common, force)
    if as_json:
        print_json(asdict(result))
    elif result.is_champion:
        print(f"{result.challenger} is the champion. {result.reason}")
    else:
        print(f"{result.previous} stays the champion. {result.reason} --force moves the alias anyway.")
    raise typer.Exit(0 if result.is_champion else 1)
