"""What the commands that judge stories share: their options, and the text measures that these ask for."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from storymine.conf.metrics import METRICS
from storymine.reports.document import Plot, Table

if TYPE_CHECKING:
    from storymine.evaluation.lineup import Lineup

SYSTEM_HELP = "A registered version (3, models:/storymine/3), an alias, a run's id, or a file of stories."

ReferencesOption = Annotated[
    Path | None,
    typer.Option(
        "--references",
        help="An official VIST story-in-sequence file, JSON of album to stories, or COCO's annotations. "
        "Default: a model's own, else the workspace's.",
    ),
]
ReferenceDatasetOption = Annotated[
    str | None, typer.Option("--dataset", help="The workspace's data set to take references from.")
]
SplitOption = Annotated[
    Literal["val", "test"], typer.Option("--split", help="The split of models' stories and of the workspace.")
]
LevelOption = Annotated[
    Literal["album", "sequence"] | None,
    typer.Option(
        "--level",
        help="Score against all of an album's stories, or those of the same photo sequence. "
        "Default: a model's own level, else album.",
    ),
]
PunctuationOption = Annotated[
    bool | None,
    typer.Option(
        "--drop-punctuation/--keep-punctuation",
        help="Default: dropped where the references are captions.",
        show_default=False,
    ),
]
CommonOption = Annotated[
    bool, typer.Option("--common", help="Use the albums that all systems share, and count the rest.")
]
MeteorOption = Annotated[
    bool, typer.Option("--meteor/--no-meteor", help="METEOR needs Java and most of the time.")
]
DiversityOption = Annotated[
    bool, typer.Option("--diversity", help="Add Zipf coefficients, distinct n-grams, repetition and copying.")
]
RelevanceOption = Annotated[
    bool, typer.Option("--relevance", help="Add the head nouns that match the photos' captions.")
]
CaptionsOption = Annotated[
    Path | None,
    typer.Option(
        "--captions", help="For --relevance: a VIST description-in-isolation file, or JSON by photo id."
    ),
]
GloveOption = Annotated[
    Path | None,
    typer.Option(
        "--glove",
        exists=True,
        dir_okay=False,
        help="For --relevance: GloVe vectors, to match similar nouns too.",
    ),
]
TrainingOption = Annotated[
    Path | None, typer.Option("--training", help="For --diversity: the training stories, to count copies.")
]
OutputOption = Annotated[
    Path | None,
    typer.Option("--output", file_okay=False, help="Folder for the report. Default: one in the workspace."),
]


def chosen_metrics(meteor: bool) -> list[str]:
    return [metric for metric in METRICS if meteor or metric != "meteor"]


def text_measures(
    lineup: "Lineup", diversity: bool, relevance: bool, glove: Path | None
) -> tuple[list[Table | Plot], dict[str, Any]]:
    """The report's parts, and the same figures for `--json`."""
    parts: list[Table | Plot] = []
    figures: dict[str, Any] = {}
    if not (diversity or relevance):
        return parts, figures
    from dataclasses import asdict

    from storymine.evaluation.text_measures import diversity_of, relevance_of
    from storymine.reports.diversity import diversity_parts
    from storymine.reports.relevance import relevance_table

    if relevance:
        matched = relevance_of(lineup, glove)
        parts, figures["relevance"] = [relevance_table(matched)], asdict(matched)
    if diversity:
        measured = diversity_of(lineup)
        parts = [*diversity_parts(measured), *parts]
        figures["diversity"] = {name: each.figures for name, each in measured.items()}
    return parts, figures
