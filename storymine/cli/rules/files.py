"""`storymine rules export` and `storymine rules merge`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from storymine.cli import options
from storymine.cli.output import print_json
from storymine.cli.rules.search import FileOption, ModelOption
from storymine.counts import counted
from storymine.errors import InputError

if TYPE_CHECKING:
    from storymine.rules.rule_set import RuleSet

_OUTPUT_HELP = "The file to write: NAME.csv or NAME.parquet."


def export(
    output: Annotated[Path, typer.Argument(metavar="FILE", help=_OUTPUT_HELP)],
    source: Annotated[
        str | None, typer.Option(help="The source to record for every rule. Default: data sets and a hash.")
    ] = None,
    file: FileOption = None,
    model: ModelOption = None,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    as_json: options.JsonOption = False,
) -> None:
    """Write the rules to a file that a spreadsheet, `rules merge` and the setting rules.file can read."""
    from storymine.pipeline.rules.choosing import find_rules
    from storymine.rules.rule_set import RuleSet

    rule_set = _require_mined(find_rules(options.open_workspace(workspace), file, model).rule_set)
    if source and source.strip():
        rule_set = RuleSet.of(rule_set.rules, source.strip(), rule_set.channels)
    _write(rule_set, output, as_json)


def merge(
    inputs: Annotated[
        list[Path],
        typer.Argument(metavar="A B...", help="Rule files, or workspaces to take the latest rules from."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help=_OUTPUT_HELP)],
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    as_json: options.JsonOption = False,
) -> None:
    """Write the union of separately mined rule sets, with each rule's source."""
    from storymine.pipeline.rules.choosing import find_rules
    from storymine.rules import rule_set

    if len(inputs) < 2:
        raise InputError("Give at least two rule sets to merge.")
    named_sets = []
    for path in inputs:
        folder, file = (path, None) if path.is_dir() else (workspace, path)
        chosen = find_rules(options.open_workspace(folder), file)
        named_sets.append((str(path), _require_mined(chosen.rule_set)))
    merged = rule_set.merge(named_sets)
    if merged.channels.backbone is None:
        print("These sets name no backbone. Make sure that one network made them all.", file=sys.stderr)
    _write(merged, output, as_json)


def _require_mined(rule_set: "RuleSet") -> "RuleSet":
    if rule_set.is_weighted:
        raise InputError(
            "These are weighted rules, but a rule file can only hold rules from `storymine mine`. "
            "`storymine rules list --limit 0 --json` prints all the weighted rules."
        )
    return rule_set


def _write(rule_set: "RuleSet", output: Path, as_json: bool) -> None:
    from storymine.reports.rule_files import write_rule_file

    path, rules = output.expanduser().absolute(), len(rule_set.rules)
    write_rule_file(rule_set, path)
    if as_json:
        channels = asdict(rule_set.channels)
        print_json({"path": str(path), "rules": rules, "sources": rule_set.sources, **channels})
    else:
        print(f"{counted(rules, 'rule')}: {path}")
        for source, count in rule_set.sources.items():
            print(f"  {count:,} from {source}")
