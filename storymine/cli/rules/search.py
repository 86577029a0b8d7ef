"""`storymine rules list` and `storymine rules explain`."""

import re
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from storymine.cli import options
from storymine.cli.output import print_json, print_table
from storymine.counts import counted
from storymine.errors import InputError

if TYPE_CHECKING:
    from storymine.store.workspace import Workspace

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
    from storymine.rules.search import of_word

    options.check_page(html)
    place = options.open_workspace(workspace)
    chosen = None
    try:
        explanation = explain_word(place, chosen := find_rules(place, file, model), word, limit, photos)
    except InputError:
        # For a plural, the error's suggestion of the singular is the better answer.
        is_inflected = chosen and len(of_word(chosen.rule_set.rules, word.strip().lower().removesuffix("s")))
        if file or is_inflected or not (origin := _other_origin(place, model, word)):
            raise
        if as_json:
            print_json({"word": word, "rules": [], "total": 0, "notes": [origin], "page": None})
        else:
            print(origin)
        return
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
    print(f"\nThe best {len(explanation.supports)} of {counted(explanation.total, 'rule')}. Page: {page}")


def _other_origin(workspace: "Workspace", model: str | None, word: str) -> str | None:
    """Say how the model that `tell` would use gives a word without a rule."""
    from storymine.telling.bundle import Bundle
    from storymine.telling.finding import found_storyteller

    with suppress(InputError), found_storyteller(workspace, model) as (folder, name):
        sources = Bundle.within(folder, name).evidence.values()
        if origin := next(filter(None, (source.origin_of(word) for source in sources)), None):
            return f"No rule gives {word!r}. For {name}, it is {origin}. `storymine tell --html` shows where."
    return None


def _channels(rule: dict[str, Any]) -> str:
    channels = rule.get("premise") or " + ".join(map(str, rule["antecedent"]))
    if "weight" in rule:
        return f"{rule['weight']:.3g} × ({channels} above {rule['threshold']:.3g})"
    return channels


def _statistics(rule: dict[str, Any]) -> tuple[str, str]:
    return f"{rule['count']:,} of {rule['antecedent_count']:,}", f"{rule['confidence']:.2f}"
