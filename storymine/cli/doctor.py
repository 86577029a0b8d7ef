"""`storymine doctor`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from storymine.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption
from storymine.errors import InputError


def doctor(
    fix: Annotated[
        bool,
        typer.Option("--fix", help="Fetch the Delta jar and spaCy's model; compile DeepSpeed's extension."),
    ] = False,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Check the set-up, and say how to mend what is missing."""
    from rich.console import Console

    from storymine.pipeline.launch.doctor import examine

    progress = Console(stderr=True)
    findings = []
    for finding in examine(fix, lambda name: progress.status(f"{'Preparing' if fix else 'Checking'} {name}")):
        findings.append(finding)
        if not as_json:
            mark = typer.style("ok  ", fg="green") if finding.ok else typer.style("FAIL", fg="red")
            detail = finding.detail.replace("\n", " ")
            typer.echo(f"{mark}  {finding.name:<20} {detail}")
    failed = [finding.name for finding in findings if not finding.ok]
    if as_json:
        typer.echo(json.dumps({"ok": not failed, "checks": [asdict(finding) for finding in findings]}))
    if failed:
        raise InputError(f"Not ready: {', '.join(failed)}.")
