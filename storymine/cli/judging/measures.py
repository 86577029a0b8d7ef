"""The options that the scoring commands share, and the further measures that they select."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from storymine.conf.metrics import METRICS, OPTIONAL_METRICS, SENTENCE_ENCODER
from storymine.reports.document import Plot, Table

if TYPE_CHECKING:
    from storymine.evaluation.lineup import Lineup
    from storymine.evaluation.metrics.texts import Albums
    from storymine.store.workspace import Workspace

SYSTEM_HELP = "A registered version (3, models:/storymine/3), an alias, a run's id, or a file of stories."

ReferencesOption = Annotated[
    Path | None,
    typer.Option(
        "--references",
        help="VIST's story-in-sequence file or a folder of them, JSON of album to stories, a table, captions "
        "in any layout, or a text on each line. "
        "Default: the references logged with a model, else the workspace's stories.",
    ),
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="ROLE=NAME",
        help="A column of predictions (id, text) or of --references (reference_id, reference). Repeatable.",
    ),
]
ReferenceDatasetOption = Annotated[
    str | None, typer.Option("--dataset", help="The workspace's data set to take references from.")
]
SplitOption = Annotated[
    Literal["val", "test"] | None,
    typer.Option(
        "--split",
        help="The split of the stories and references. Default: test, or val if a model has no test stories.",
    ),
]
LevelOption = Annotated[
    Literal["album", "sequence"] | None,
    typer.Option(
        "--level",
        help="Score against all of an album's stories, or those of the same photo sequence. "
        "Default: the level that a model was evaluated at, else album.",
    ),
]
PunctuationOption = Annotated[
    bool | None,
    typer.Option(
        "--drop-punctuation/--keep-punctuation",
        help="Whether punctuation is scored. Default: dropped if the references are captions.",
        show_default=False,
    ),
]
CommonOption = Annotated[
    bool, typer.Option("--common", help="Use only the albums that all systems share, and count the rest.")
]
MeteorOption = Annotated[
    bool, typer.Option("--meteor/--no-meteor", help="Compute METEOR, which is slow and needs Java.")
]
SemanticOption = Annotated[
    bool,
    typer.Option(
        "--semantic",
        help="Add Found, grounding in the photos and non-redundancy. Downloads up to 2 GB of networks, once.",
    ),
]
PhotosOption = Annotated[
    Path | None,
    typer.Option(
        "--photos",
        exists=True,
        file_okay=False,
        help="For --semantic: the folder of the photos. Default: the workspace's.",
    ),
]
EncoderOption = Annotated[
    str | None,
    typer.Option(
        "--sentence-encoder",
        help=f"For --semantic: Found's network, as a repository or a folder. Default: {SENTENCE_ENCODER}.",
    ),
]
NonRedundancyOption = Annotated[
    bool, typer.Option("--non-redundancy", help="Add RoViST's non-redundancy alone, which needs no network.")
]
DiversityOption = Annotated[
    bool, typer.Option("--diversity", help="Add Zipf coefficients, distinct n-grams, repetition and copying.")
]
RelevanceOption = Annotated[
    bool, typer.Option("--relevance", help="Add a count of the head nouns that match the photos' captions.")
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


def chosen_metrics(meteor: bool, non_redundancy: bool, albums: "Albums | None") -> list[str]:
    """`albums` is that of `semantic_inputs`, or None without `--semantic`."""
    chosen = [metric for metric in METRICS if meteor or metric != "meteor"]
    if albums:
        return [*chosen, *(metric for metric in OPTIONAL_METRICS if albums.photos or metric != "grounding")]
    return [*chosen, "non_redundancy"] if non_redundancy else chosen


def semantic_inputs(
    workspace: "Workspace",
    lineup: "Lineup",
    dataset: str | None,
    photos: Path | None,
    encoder: str | None,
    needs_photos: bool = False,
) -> tuple["Lineup", "Albums"]:
    """Return the line-up with the notes of `--semantic`, and what Found and grounding need."""
    from storymine.comparing.photos import in_folder, in_workspace_if_any
    from storymine.comparing.semantic import with_albums

    locate = in_folder(photos) if photos else in_workspace_if_any(workspace, dataset)
    return with_albums(lineup, locate, encoder or SENTENCE_ENCODER, needs_photos or bool(photos))


def text_measures(
    lineup: "Lineup", diversity: bool, relevance: bool, glove: Path | None
) -> tuple[list[Table | Plot], dict[str, Any]]:
    """Measure what was asked for. Return the report's tables and plots, and their figures for `--json`."""
    parts: list[Table | Plot] = []
    figures: dict[str, Any] = {}
    if not (diversity or relevance):
        return parts, figures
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
