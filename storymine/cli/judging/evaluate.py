"""`storymine evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from storymine.cli import options
from storymine.cli.heartbeat import lines_if_piped
from storymine.cli.judging import measures as judging
from storymine.cli.output import print_document, print_json
from storymine.conf.metrics import ALL_METRICS
from storymine.errors import InputError

if TYPE_CHECKING:
    from storymine.evaluation.lineup import Lineup
    from storymine.evaluation.scorer import Statistics


def evaluate(
    predictions: Annotated[
        str,
        typer.Argument(
            metavar="PREDICTIONS",
            help="JSON of id to story, a table, the VIST challenge format, COCO results, a story per line, "
            "or a model's version, alias or run.",
        ),
    ],
    references: judging.ReferencesOption = None,
    columns: judging.ColumnOption = None,
    dataset: judging.ReferenceDatasetOption = None,
    split: judging.SplitOption = None,
    level: judging.LevelOption = None,
    drop_punctuation: judging.PunctuationOption = None,
    meteor: judging.MeteorOption = True,
    semantic: judging.SemanticOption = False,
    photos: judging.PhotosOption = None,
    encoder: judging.EncoderOption = None,
    non_redundancy: judging.NonRedundancyOption = False,
    diversity: judging.DiversityOption = False,
    training: judging.TrainingOption = None,
    relevance: judging.RelevanceOption = False,
    captions: judging.CaptionsOption = None,
    glove: judging.GloveOption = None,
    challenge: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Also write the stories in the VIST challenge format.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(file_okay=False, help="Also write the report, with its plots, to this folder."),
    ] = None,
    as_json: options.JsonOption = False,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
) -> None:
    """Score one system's stories with BLEU, METEOR, ROUGE-L and CIDEr-D, and optionally by their meaning."""
    from rich.console import Console

    from storymine.comparing.systems import Choices, single_system
    from storymine.evaluation.challenge import write_challenge
    from storymine.evaluation.comparison import system_statistics
    from storymine.evaluation.scorer import Scorer
    from storymine.readers.tables.columns import parse_scored_columns
    from storymine.reports.document import Cell, Document, Table
    from storymine.reports.files import write_report

    inputs = (path.resolve() for path in (Path(predictions), references) if path)
    if challenge and challenge.exists() and challenge.resolve() in inputs:
        raise InputError(f"--challenge would overwrite {challenge}, which is an input. Name another file.")
    chosen = parse_scored_columns(columns or ())
    choices = Choices(references, dataset, split, level, drop_punctuation, False, captions, training, *chosen)
    with Console(stderr=True).status("Scoring"), lines_if_piped("Scoring"), Scorer() as scorer:
        place, albums = options.open_workspace(workspace), None
        lineup, pairing = single_system(place, predictions, choices)
        if semantic or photos or encoder:
            lineup, albums = judging.semantic_inputs(place, lineup, dataset, photos, encoder)
        notes = [*lineup.notes, *([write_challenge(pairing, challenge)] if challenge else [])]
        wanted = diversity or bool(training), relevance or bool(captions or glove)
        parts, figures = judging.text_measures(lineup, *wanted, glove)
        ((name, (stories,)),) = lineup.systems.items()
        metrics = judging.chosen_metrics(meteor, non_redundancy, albums)
        statistics = system_statistics(scorer, lineup, stories, metrics, albums)
        scores = statistics.corpus_scores()
        intervals = _intervals(lineup, statistics) if albums or non_redundancy else {}
    counts = ", ".join(f"{count:,} {kind}" for kind, count in pairing.counts.items())
    row: list[str | Cell] = [name, *(Cell.of(value, ".4f") for value in scores.values())]
    table_notes = []
    if intervals:
        row[1:] = [
            Cell(f"{value:.4f}", {"": value, **ends}, details=["{low:.4f}–{high:.4f}".format_map(ends)])
            for value, ends in zip(scores.values(), intervals.values(), strict=True)
        ]
        table_notes.append("Under each score is its 95% interval, from bootstrap samples of albums.")
        figures["intervals"] = intervals
    header = ["System", *(ALL_METRICS[name].label for name in scores)]
    table = Table("scores", "Scores", header, [row], table_notes)
    summary = [lineup.describe(), f"Stories: {counts}.", *notes]
    document = Document(f"Scores of {name}", summary, [table, *parts])
    if output:
        write_report(document, output)
    if not as_json:
        print_document(document)
        return
    sides = {"predictions": pairing.normalised, "references": lineup.references.normalised}
    details = {
        "level": lineup.level,
        "punctuation": lineup.punctuation,
        "normalised": [side for side, normalised in sides.items() if normalised],
        "counts": pairing.counts,
        "notes": notes,
    }
    print_json({**scores, **details, **figures})


def _intervals(lineup: "Lineup", statistics: "Statistics") -> dict[str, dict[str, float]]:
    """The ends of each metric's 95% interval. One album gives no intervals."""
    from storymine.evaluation.bootstrap import Bootstrap
    from storymine.evaluation.comparison import SAMPLES

    if len(set(lineup.album_ids)) < 2:
        return {}
    bootstrap = Bootstrap({"": [statistics]}, lineup.album_ids, SAMPLES)
    estimates = {metric: bootstrap.estimate("", metric) for metric in statistics.metrics}
    return {metric: {"low": each.low, "high": each.high} for metric, each in estimates.items()}
