"""`storymine mine`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from storymine.cli import options
from storymine.cli.output import print_json
from storymine.counts import counted


def mine(
    transactions: Annotated[
        Path | None, typer.Option(help="Mine these JSON Lines instead of the workspace's photos and stories.")
    ] = None,
    min_count: Annotated[
        int | None, typer.Option(help="Minimum support of a rule, in photos.", show_default="3")
    ] = None,
    min_confidence: Annotated[
        float | None, typer.Option(help="Minimum confidence of a rule.", show_default="0.6")
    ] = None,
    config: options.ConfigOption = None,
    overrides: options.SetOption = None,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    as_json: options.JsonOption = False,
) -> None:
    """Mine rules from CNN channels to words. Any stale stage that mining needs is run first."""
    from storymine.cli.progress import working_in
    from storymine.conf.loading import load_settings
    from storymine.ingest.transactions import mining_from
    from storymine.pipeline import stages
    from storymine.pipeline.plan import Plan
    from storymine.pipeline.running import update_tables
    from storymine.rules.quality import rule_counts

    place = options.open_workspace(workspace)
    flags = {"rules.min_count": min_count, "rules.min_confidence": min_confidence}
    overrides = [*(overrides or ()), *(f"{key}={value}" for key, value in flags.items() if value is not None)]
    settings = load_settings(config, overrides)
    with working_in(place) as listener:
        plan = Plan(place, mining_from(place, transactions, settings) if transactions else settings)
        update_tables(plan, "rules", listener)
    counts, path = rule_counts(plan.tables.read(stages.rules(plan))), plan.tables.uri(stages.rules(plan))
    if not counts["rules"]:
        print("No rule reaches these thresholds. Lower --min-count or --min-confidence.", file=sys.stderr)
    if as_json:
        print_json({**counts, "path": path})
    else:
        rules, antecedents, words = (
            counted(counts[f"{name}s"], name) for name in ("rule", "antecedent", "word")
        )
        print(f"{rules}, from {antecedents} to {words}: {path}")
