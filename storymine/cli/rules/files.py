"""`storymine rules export` and `storymine rules merge`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from storymine.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption
from storymine.cli.output import print_json
from storymine.cli.rules.search import FileOption, ModelOption
from storymine.errors import InputError

if TYPE_CHECKING:
    from storymine.rules.rule_set import RuleSet

_OUTPUT_HELP = "The file to write: NAME.csv or NAME.parquet."


def export(
    output: Annotated[Path, typer.Argument(metavar="FILE", help=_OUTPUT_HELP)],
    source: Annotated[
        str | None, typer.Option(help="Name every rule's source. Default: its data sets and a hash.")
    ] = None,
    file: FileOption = None,
    model: ModelOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Write the rules to a file that a spreadsheet, `rules merge` and the setting rules.file can read."""
    from storymine.pipeline.rules.choosing import find_rules
    from storymine.rules.rule_set import RuleSet
    from storymine.store.workspace import Workspace

    rule_set = _mined(find_rules(Workspace(workspace), file, model).rule_set)
    if source and source.strip():
        rule_set = RuleSet.of(rule_set.rules, source.strip(), rule_set.channels)
    _write(rule_set, output, as_json)


def merge(
    inputs: Annotated[
        list[Path],
        typer.Argument(metavar="A B...", help="Rule files, or workspaces, which give their last rules."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help=_OUTPUT_HELP)],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Write the union of rule sets that were mined apart, with each rule's source."""
    from storymine.pipeline.rules.choosing import find_rules
    from storymine.rules import rule_set
    from storymine.store.workspace import Workspace

    if len(inputs) < 2:
        raise InputError("Give at least two rule sets to merge.")
    found = (
        find_rules(Workspace(path)) if path.is_dir() else find_rules(Workspace(workspace), path)
        for path in inputs
    )
    merged = rule_set.merge(
        [(str(at), _mined(each.rule_set)) for at, each in zip(inputs, found, strict=True)]
    )
    if merged.channels.backbone is None:
        print("These sets name no backbone. Make sure that one network made them all.", file=sys.stderr)
    _write(merged, output, as_json)


def _mined(rule_set: "RuleSet") -> "RuleSet":
    if rule_set.is_weighted:
        raise InputError(
            "These are weighted rules, and a rule file holds mined ones, which `storymine mine` makes. "
            "`storymine rules list --limit 0 --json` gives all the weighted ones."
        )
    return rule_set


def _write(rule_set: "RuleSet", output: Path, as_json: bool) -> None:
    from storymine.reports.rule_files import write_rule_file

    path, rules = output.expanduser().absolute(), len(rule_set.rules)
    write_rule_file(rule_set, path)
    if as_json:
        print_json(
            {"path": str(path), "rules": rules, "sources": rule_set.sources, **asdict(rule_set.channels)}
        )
    else:
        print(f"{rules:,} rules: {path}")
        for source, count in rule_set.sources.items():
            print(f"  {count:,} from {source}")
