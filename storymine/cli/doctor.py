"""`storymine doctor`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from storymine.cli import options
from storymine.errors import InputError


def doctor(
    fix: Annotated[
        bool,
        typer.Option("--fix", help="Fetch Delta's jar and spaCy's model, and prepare DeepSpeed and Spark."),
    ] = False,
    as_json: options.JsonOption = False,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
) -> None:
    """Check the installation, and say how to fix whatever is missing."""
    from rich.console import Console

    from storymine.pipeline.launch.doctor import examine

    progress = Console(stderr=True)
    checks = []
    for check in examine(fix, lambda name: progress.status(f"{'Preparing' if fix else 'Checking'} {name}")):
        checks.append(check)
        if not as_json:
            mark = typer.style("ok  ", fg="green") if check.ok else typer.style("FAIL", fg="red")
            detail = check.detail.replace("\n", " ")
            typer.echo(f"{mark}  {check.name:<20} {detail}")
    failed = [check.name for check in checks if not check.ok]
    if as_json:
        typer.echo(json.dumps({"ok": not failed, "checks": [asdict(check) for check in checks]}))
    if failed:
        raise InputError(f"Not ready: {', '.join(failed)}. The report of each check says how to fix it.")
