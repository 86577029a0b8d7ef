"""`storymine compare`."""

from dataclasses import asdict
from itertools import combinations
from statistics import mean
from typing import TYPE_CHECKING, Annotated, Any

import typer

from storymine.cli import options
from storymine.cli.heartbeat import lines_if_piped
from storymine.cli.judging import measures as judging
from storymine.cli.output import print_report
from storymine.conf.metrics import AnyMetricName
from storymine.errors import InputError

if TYPE_CHECKING:
    from storymine.evaluation.comparison import Comparison


def compare(
    models: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[MODEL]...",
            help=f"{judging.SYSTEM_HELP} NAME=MODEL names a system; models with one name are its seeds. "
            "The other systems are tested against the first. Default: every registered version.",
        ),
    ] = None,
    references: judging.ReferencesOption = None,
    columns: judging.ColumnOption = None,
    dataset: judging.ReferenceDatasetOption = None,
    split: judging.SplitOption = None,
    level: judging.LevelOption = None,
    drop_punctuation: judging.PunctuationOption = None,
    common: judging.CommonOption = False,
    human: Annotated[
        bool, typer.Option("--human", help="Also score one human story, and leave it out of the references.")
    ] = False,
    metric: Annotated[
        AnyMetricName | None,
        typer.Option(help="The metric to rank by. Default: found with --semantic, else meteor, else cider."),
    ] = None,
    meteor: judging.MeteorOption = True,
    samples: Annotated[int, typer.Option(min=100, max=100_000, help="Bootstrap samples.")] = 1000,
    semantic: judging.SemanticOption = False,
    photos: judging.PhotosOption = None,
    encoder: judging.EncoderOption = None,
    non_redundancy: judging.NonRedundancyOption = False,
    diversity: judging.DiversityOption = False,
    training: judging.TrainingOption = None,
    relevance: judging.RelevanceOption = False,
    captions: judging.CaptionsOption = None,
    glove: judging.GloveOption = None,
    output: judging.OutputOption = None,
    as_json: options.JsonOption = False,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
) -> None:
    """Rank models and files of stories in one table, with 95% intervals and paired tests."""
    from rich.console import Console

    from storymine.comparing.reporting import publish
    from storymine.comparing.systems import Choices, line_up_systems
    from storymine.evaluation import comparison as comparing
    from storymine.readers.tables.columns import parse_scored_columns
    from storymine.reports.comparison import intervals_plot, scores_table, stories_table
    from storymine.reports.document import Document

    semantic = semantic or bool(photos or encoder) or metric in ("found", "grounding")
    rank_by = metric or ("found" if semantic else "meteor" if meteor else "cider")
    if rank_by == "meteor" and not meteor:
        raise InputError("--metric meteor contradicts --no-meteor. Drop one of them.")
    place = options.open_workspace(workspace)
    chosen = parse_scored_columns(columns or ())
    choices = Choices(
        references, dataset, split, level, drop_punctuation, common, captions, training, *chosen
    )
    with Console(stderr=True).status("Scoring"), lines_if_piped("Scoring"):
        lineup = line_up_systems(place, models or (), choices)
        lineup = lineup.with_second_references() if human else lineup
        albums = None
        if semantic:
            needs_photos = rank_by == "grounding"
            lineup, albums = judging.semantic_inputs(place, lineup, dataset, photos, encoder, needs_photos)
        metrics = judging.chosen_metrics(meteor, non_redundancy or rank_by == "non_redundancy", albums)
        wanted = diversity or bool(training), relevance or bool(captions or glove)
        parts, figures = judging.text_measures(lineup, *wanted, glove)
        comparison = comparing.compare(lineup, metrics, human, samples, albums)
        lineup, order, first = comparison.lineup, comparison.ranked(rank_by), next(iter(lineup.systems))
        table = scores_table(comparison, dict.fromkeys(order, first), rank_by)
        parts = [table, intervals_plot(comparison, order), *parts]
        notes = [lineup.describe(), *lineup.notes]
        document = Document("Comparison", notes, parts, stories_table(lineup, order))
        figures = comparison_figures(comparison, rank_by) | figures
        origin = lineup.references.origin
        parameters = {"systems": "; ".join(order), "references": origin, "level": lineup.level}
        published = publish(place, "compare", document, figures, parameters, output)
    print_report(document, published, as_json)


def comparison_figures(comparison: "Comparison", rank_by: str, floor: str | None = None) -> dict[str, Any]:
    """Return a comparison as JSON data, with a paired test for every pair of systems."""
    lineup, overall = comparison.lineup, comparison.comprehensive(floor)
    return {
        "level": lineup.level,
        "punctuation": lineup.punctuation,
        "scored": len(lineup.items),
        "dropped": lineup.dropped,
        "ranked_by": rank_by,
        "systems": [
            {
                "name": name,
                "scores": {metric: asdict(score) for metric, score in comparison.scores[name].items()},
                "comprehensive": mean(overall.seeds(comparison.scores[name])),
            }
            for name in comparison.ranked(rank_by)
        ],
        "bounds": overall.bounds,
        "tests": [
            {
                "system": name,
                "against": other,
                "differences": {key: asdict(d) for key, d in comparison.differences(name, other).items()},
            }
            for other, name in combinations(comparison.scores, 2)
        ],
        "notes": lineup.notes,
    }
