"""`storymine evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from storymine.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption


def evaluate(
    predictions: Annotated[
        Path,
        typer.Argument(
            metavar="PREDICTIONS",
            help="JSON of id to story, AREL's tab-separated file, the VIST challenge format or COCO results.",
        ),
    ],
    references: Annotated[
        Path, typer.Option(help="JSON of album to stories, or an official VIST story-in-sequence file.")
    ],
    level: Annotated[
        Literal["album", "sequence"],
        typer.Option(help="Score against all of an album's stories, or those of the same photo sequence."),
    ] = "album",
    drop_punctuation: Annotated[
        bool, typer.Option("--drop-punctuation", help="Score words only, as is usual for captions.")
    ] = False,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Score a file of stories with BLEU, METEOR, ROUGE-L and CIDEr-D."""
    from rich.console import Console

    from storymine.evaluation import METRIC_NAMES
    from storymine.evaluation.files import score_files

    with Console(stderr=True).status("Scoring"):
        report = score_files(predictions, references, level, without_punctuation=drop_punctuation)
    if as_json:
        fields = asdict(report)
        typer.echo(json.dumps(fields.pop("scores") | fields))
        return
    counts = report.counts
    typer.echo(
        f"{level.capitalize()} level, punctuation {report.punctuation}: {counts.scored} scored, "
        f"{counts.missing} missing, {counts.extra} extra, {counts.repeated} repeated"
    )
    for metric, value in report.scores.items():
        typer.echo(f"  {METRIC_NAMES[metric]:<8} {value:.4f}")
    for note in report.notes:
        typer.echo(note)
