"""`storymine rules sweep`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from storymine.cli import options
from storymine.cli.output import print_report

if TYPE_CHECKING:
    from storymine.conf.settings import Rules
    from storymine.rules.sweep import Trial

_PAPER_GRID = {"min_count": (3, 5, 10), "min_confidence": (0.6, 0.7, 0.8)}


def sweep(
    counts: Annotated[
        list[str] | None,
        typer.Option(
            "--min-count",
            metavar="N,...",
            help="Minimum support counts to try. Repeatable.",
            show_default="3,5,10 and rules.min_count",
        ),
    ] = None,
    confidences: Annotated[
        list[str] | None,
        typer.Option(
            "--min-confidence",
            metavar="SHARE,...",
            help="Minimum confidences to try. Repeatable.",
            show_default="0.6,0.7,0.8 and rules.min_confidence",
        ),
    ] = None,
    split: Annotated[
        Literal["val", "test"], typer.Option(help="The split to report. The choice is always made on val.")
    ] = "val",
    transactions: Annotated[
        Path | None,
        typer.Option(help="Mine and score these JSON Lines instead of the workspace's photos and stories."),
    ] = None,
    config: options.ConfigOption = None,
    overrides: options.SetOption = None,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    as_json: options.JsonOption = False,
) -> None:
    """Score the concepts of a grid of thresholds from one mining run, and choose a pair as VSCMR does."""
    from storymine.cli.progress import working_in
    from storymine.comparing.reporting import publish
    from storymine.conf.loading import load_settings
    from storymine.ingest.transactions import mining_from
    from storymine.pipeline.plan import Plan
    from storymine.pipeline.rules.sweep import sweep_rules
    from storymine.reports.document import Document
    from storymine.reports.sweep import sweep_table

    place, settings = options.open_workspace(workspace), load_settings(config, overrides or ())
    grid = _axis("min_count", counts, settings.rules), _axis("min_confidence", confidences, settings.rules)
    with working_in(place) as listener:
        plan = Plan(place, mining_from(place, transactions, settings, True) if transactions else settings)
        swept = sweep_rules(plan, *grid, split, listener)
    document = Document("Rule thresholds", [], [sweep_table(swept)])
    parameters = {
        "split": split,
        "data.mine": list(plan.settings.data.mine),
        "data.score": list(plan.settings.data.score),
        "chosen.min_count": swept.chosen.min_count,
        "chosen.min_confidence": swept.chosen.min_confidence,
    }
    figures = asdict(swept) | {"trials": [*map(_flat, swept.trials)], "chosen": _flat(swept.chosen)}
    print_report(document, publish(place, "sweep", document, figures, parameters), as_json)


def _axis(name: str, given: list[str] | None, rules: "Rules") -> list[Any]:
    """Return the values to try for one threshold. Each is validated like the setting `rules.<name>`."""
    from storymine.conf.loading import load_settings

    if not given:
        return [*_PAPER_GRID[name], getattr(rules, name)]
    texts = ",".join(given).split(",")
    return [getattr(load_settings(None, [f"rules.{name}={text}"]).rules, name) for text in texts]


def _flat(trial: "Trial") -> dict[str, float]:
    thresholds = {"min_count": trial.min_count, "min_confidence": trial.min_confidence}
    return {**thresholds, **trial.size, **trial.quality}
