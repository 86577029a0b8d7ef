"""`storymine rules list` and `storymine rules explain`."""

import re
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from storymine.cli import options
from storymine.cli.output import print_json, print_table

FileOption = Annotated[
    Path | None, typer.Option("--file", help="Use this file's rules instead of the workspace's latest.")
]
ModelOption = Annotated[
    str | None, typer.Option("--model", help="Use this model's rules: a version, alias, URI or folder.")
]


def list_rules(
    word: Annotated[str | None, typer.Argument(metavar="[WORD]", help="Only this word's rules.")] = None,
    limit: Annotated[int, typer.Option(min=0, help="Maximum number of rules to show. 0 shows all.")] = 20,
    order: Annotated[
        Literal["strength", "confidence", "count", "word"],
        typer.Option(help="Sort order. Strength is the confidence, discounted for a small count."),
    ] = "strength",
    best: Annotated[bool, typer.Option("--best", help="Only the first rule of each word.")] = False,
    file: FileOption = None,
    model: ModelOption = None,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    as_json: options.JsonOption = False,
) -> None:
    """Show rules, the strongest first."""
    from storymine.pipeline.rules.choosing import find_rules
    from storymine.rules import search

    rule_set = find_rules(options.open_workspace(workspace), file, model).rule_set
    matching = search.ordered(search.of_word(rule_set.rules, word) if word else rule_set.rules, order)
    if best:
        matching = search.first_of_each_word(matching)
    shown = matching.slice(0, limit or None).to_pylist()
    near = search.near_words(rule_set.rules, word) if word and not shown else []
    if as_json:
        print_json({"rules": shown, "total": len(matching), "near": near, **asdict(rule_set.channels)})
    elif word and not shown:
        print(search.no_rule_for(word, near))
    else:
        rows = ([_channels(rule), rule["word"], *_statistics(rule), rule["source"]] for rule in shown)
        print_table(["channels", "word", "photos", "confidence", "source"], rows)
        if len(shown) < len(matching):
            print(f"{len(shown):,} of {len(matching):,} {'words' if best else 'rules'}. --limit shows more.")


def explain(
    word: Annotated[str, typer.Argument(metavar="WORD", help="The word whose rules to explain.")],
    limit: Annotated[int, typer.Option(min=1, help="Maximum number of rules to explain.")] = 3,
    photos: Annotated[int, typer.Option(min=1, help="Maximum number of photos for each rule.")] = 4,
    html: Annotated[
        Path | None, typer.Option(dir_okay=False, help="The page to write. Default: in the reports folder.")
    ] = None,
    file: FileOption = None,
    model: ModelOption = None,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    as_json: options.JsonOption = False,
) -> None:
    """Show a word's best rules with the photos that support them, and write a page with their heat maps."""
    from storymine.pipeline.rules.choosing import find_rules
    from storymine.pipeline.rules.examples import explain_word
    from storymine.reports.rule_page import write_rule_page

    options.check_page(html)
    place = options.open_workspace(workspace)
    explanation = explain_word(place, find_rules(place, file, model), word, limit, photos)
    name = re.sub(r"\W", "_", explanation.word)[:50]
    page = html.expanduser().absolute() if html else place.reports / f"rules-{name}.html"
    write_rule_page(explanation, page)
    for note in explanation.notes:
        print(note, file=sys.stderr)
    if as_json:
        rules = [
            each.rule | {"photos": [{"dataset": p.dataset, "photo_id": p.photo_id} for p in each.photos]}
            for each in explanation.supports
        ]
        summary = {"word": explanation.word, "rules": rules, "total": explanation.total}
        print_json(summary | {"notes": explanation.notes, "page": str(page)})
        return
    for each in explanation.supports:
        count, confidence = _statistics(each.rule)
        print(f"{_channels(each.rule)} => {each.rule['word']}: {count} photos, confidence {confidence}")
        for photo in each.shown:
            print(f"  {photo.photo_id}  {photo.sentence or ''}".rstrip())
    print(f"\nThe best {len(explanation.supports)} of {explanation.total:,} rules. Page: {page}")


def _channels(rule: dict[str, Any]) -> str:
    channels = rule.get("premise") or " + ".join(map(str, rule["antecedent"]))
    if "weight" in rule:
        return f"{rule['weight']:.3g} × ({channels} above {rule['threshold']:.3g})"
    return channels


def _statistics(rule: dict[str, Any]) -> tuple[str, str]:
    return f"{rule['count']:,} of {rule['antecedent_count']:,}", f"{rule['confidence']:.2f}"
