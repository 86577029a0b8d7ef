"""`storymine rate`."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from storymine.cli.judging import measures as judging
from storymine.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption
from storymine.cli.output import print_json, print_report

app = typer.Typer(help="Let people compare two systems' stories, blind.", no_args_is_help=True)


@app.command("export")
def export(
    first: Annotated[str, typer.Argument(metavar="A", help=f"{judging.SYSTEM_HELP} NAME=A names it.")],
    second: Annotated[str, typer.Argument(metavar="B", help="The system to compare it with.")],
    count: Annotated[int, typer.Option(min=1, help="Photo sequences on the page.")] = 150,
    seed: Annotated[int, typer.Option(min=0, help="Picks the sequences. The sides are always new.")] = 0,
    photos: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="Folder of the photos. Default: the workspace's."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option(help="The page to write. Default: a new one in the workspace's reports.")
    ] = None,
    references: Annotated[
        Path | None, typer.Option(help="An official VIST story-in-sequence file, which names the photos.")
    ] = None,
    dataset: judging.ReferenceDatasetOption = None,
    split: judging.SplitOption = "test",
    level: Annotated[
        Literal["album", "sequence"] | None,
        typer.Option(help="Draw one sequence of each album, or from all sequences."),
    ] = None,
    common: judging.CommonOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Write a rating page that needs no server, and keep its key in the workspace."""
    from rich.console import Console

    from storymine.comparing.rating import export_page
    from storymine.comparing.rating_photos import in_folder, in_workspace
    from storymine.comparing.systems import Choices, line_up_systems
    from storymine.store.workspace import Workspace

    place = Workspace(workspace)
    choices = Choices(references, dataset, split, level, drop_punctuation=False, common=common)
    with Console(stderr=True).status("Making the page"):
        lineup = line_up_systems(place, [first, second], choices)
        locate = in_folder(photos) if photos else in_workspace(place, dataset)
        made = export_page(place, lineup, locate, count, seed, output)
    sequences = len(made.key.placements)
    if as_json:
        print_json(
            {
                "page": str(made.page_file),
                "key": str(made.key_file),
                "systems": made.key.systems,
                "sequences": sequences,
                "left_out": Counter(fault.reason for fault in made.left_out),
                "notes": made.notes,
            }
        )
        return
    for note in made.notes:
        print(note)
    megabytes = made.page_file.stat().st_size / 1e6
    print(f"Send raters the page ({sequences:,} sequences, {megabytes:.1f} MB): {made.page_file}")
    print(f"Keep the key from them: {made.key_file}")


@app.command("import")
def import_(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Raters' files, or folders of them.")
    ],
    key: Annotated[
        Path | None, typer.Option(help="The page's key. Default: the one that the workspace keeps.")
    ] = None,
    output: judging.OutputOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Give win rates, intervals and agreement from the files that raters saved."""
    from storymine.comparing.rating_answers import import_ratings
    from storymine.comparing.reporting import publish
    from storymine.reports.rating_results import ratings_document
    from storymine.store.workspace import Workspace

    place = Workspace(workspace)
    ratings = import_ratings(place, files, key)
    notes, (first, second) = list(ratings.notes()), ratings.key.systems
    document = ratings_document(ratings.key, ratings.verdicts, ratings.raters, notes)
    parameters = {"a": first, "b": second, "page": ratings.key.page, "seed": ratings.key.seed}
    figures = {
        "systems": [first, second],
        "criteria": {name: asdict(verdict) for name, verdict in ratings.verdicts.items()},
        "raters": [rater.name for rater in ratings.raters],
        "unanswered": ratings.unanswered,
        "left_out": {reason: len(paths) for reason, paths in ratings.left_out.items()},
        "notes": notes,
    }
    published = publish(place, "ratings", document, parameters, output, figures=figures)
    if as_json:
        print_json(figures | {"report": str(published.folder), "run_id": published.run_id})
    else:
        print_report(document, published.folder)
