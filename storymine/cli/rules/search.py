"""`storymine rules list` and `storymine rules explain`."""

import re
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from storymine.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, check_page
from storymine.cli.output import print_json, print_table

FileOption = Annotated[
    Path | None, typer.Option("--file", help="Take the rules of this file, not the workspace's last.")
]
ModelOption = Annotated[
    str | None, typer.Option("--model", help="Take the rules of this model: a version, alias, URI or folder.")
]


def list_rules(
    word: Annotated[str | None, typer.Argument(metavar="[WORD]", help="Only this word's rules.")] = None,
    limit: Annotated[int, typer.Option(min=0, help="Most rules to show. 0 shows all.")] = 20,
    order: Annotated[
        Literal["strength", "confidence", "count", "word"],
        typer.Option(help="Strength is the confidence, less what a small count leaves in doubt."),
    ] = "strength",
    best: Annotated[bool, typer.Option("--best", help="Only the first rule of each word.")] = False,
    file: FileOption = None,
    model: ModelOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Show rules, the strongest first."""
    from storymine.pipeline.rules.choosing import find_rules
    from storymine.rules import search
    from storymine.store.workspace import Workspace

    rule_set = find_rules(Workspace(workspace), file, model).rule_set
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
        rows = ([_channels(rule), rule["word"], *_figures(rule), rule["source"]] for rule in shown)
        print_table(["channels", "word", "photos", "confidence", "source"], rows)
        if len(shown) < len(matching):
            print(f"{len(shown):,} of {len(matching):,} {'words' if best else 'rules'}. --limit shows more.")


def explain(
    word: Annotated[str, typer.Argument(metavar="WORD", help="A word that rules give.")],
    limit: Annotated[int, typer.Option(min=1, help="Most rules to explain.")] = 3,
    photos: Annotated[int, typer.Option(min=1, help="Most photos to show for each rule.")] = 4,
    html: Annotated[
        Path | None, typer.Option(dir_okay=False, help="The page. Default: in the workspace's reports.")
    ] = None,
    file: FileOption = None,
    model: ModelOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Show a word's best rules with the photos that support them, and write a page with their heat maps."""
    from storymine.pipeline.rules.choosing import find_rules
    from storymine.pipeline.rules.examples import gather_evidence
    from storymine.reports.rule_page import write_rule_page
    from storymine.store.workspace import Workspace

    check_page(html)
    place = Workspace(workspace)
    evidence = gather_evidence(place, find_rules(place, file, model), word, limit, photos)
    name = re.sub(r"\W", "_", evidence.word)[:50]
    page = html.expanduser().absolute() if html else place.reports / f"rules-{name}.html"
    write_rule_page(evidence, page)
    for note in evidence.notes:
        print(note, file=sys.stderr)
    if as_json:
        rules = [
            each.rule | {"photos": [{"dataset": p.dataset, "photo_id": p.photo_id} for p in each.photos]}
            for each in evidence.supports
        ]
        found = {"word": evidence.word, "rules": rules, "total": evidence.total}
        print_json(found | {"notes": evidence.notes, "page": str(page)})
        return
    for each in evidence.supports:
        count, confidence = _figures(each.rule)
        print(f"{_channels(each.rule)} => {each.rule['word']}: {count} photos, confidence {confidence}")
        for photo in each.shown:
            print(f"  {photo.photo_id}  {photo.sentence or ''}".rstrip())
    print(f"\nThe best {len(evidence.supports)} of {evidence.total:,} rules. Page: {page}")


def _channels(rule: dict[str, Any]) -> str:
    channels = " + ".join(map(str, rule["antecedent"]))
    return (
        f"{rule['weight']:.3g} × ({channels} above {rule['threshold']:.3g})" if "weight" in rule else channels
    )


def _figures(rule: dict[str, Any]) -> tuple[str, str]:
    return f"{rule['count']:,} of {rule['antecedent_count']:,}", f"{rule['confidence']:.2f}"
