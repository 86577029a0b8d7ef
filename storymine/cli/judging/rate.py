"""`storymine rate`."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from storymine.cli import options
from storymine.cli.judging import measures as judging
from storymine.cli.output import print_json, print_report
from storymine.counts import counted

app = typer.Typer(help="Run a blind human evaluation of two systems' stories.", no_args_is_help=True)


@app.command("export")
def export(
    first: Annotated[str, typer.Argument(metavar="A", help=f"{judging.SYSTEM_HELP} NAME=A names it.")],
    second: Annotated[str, typer.Argument(metavar="B", help="The system to compare it with.")],
    count: Annotated[int, typer.Option(min=1, help="Photo sequences on the page.")] = 150,
    seed: Annotated[int, typer.Option(min=0, help="Selects the sequences, but not the A/B order.")] = 0,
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
    split: judging.SplitOption = None,
    level: Annotated[
        Literal["album", "sequence"] | None,
        typer.Option(help="Draw one sequence of each album, or from all sequences."),
    ] = None,
    common: judging.CommonOption = False,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    as_json: options.JsonOption = False,
) -> None:
    """Write a rating page that needs no server. The key that unblinds it stays in the workspace."""
    from rich.console import Console

    from storymine.comparing.photos import in_folder, in_workspace
    from storymine.comparing.rating import export_page
    from storymine.comparing.systems import Choices, line_up_systems

    place = options.open_workspace(workspace)
    choices = Choices(references, dataset, split, level, drop_punctuation=False, common=common)
    with Console(stderr=True).status("Making the page"):
        lineup = line_up_systems(place, [first, second], choices)
        locate = in_folder(photos) if photos else in_workspace(place, dataset)
        exported = export_page(place, lineup, locate, count, seed, output)
    sequences = len(exported.key.placements)
    if as_json:
        result = {
            "page": str(exported.page_file),
            "key": str(exported.key_file),
            "systems": exported.key.systems,
            "sequences": sequences,
            "left_out": Counter(fault.reason for fault in exported.left_out),
            "notes": exported.notes,
        }
        print_json(result)
        return
    for note in exported.notes:
        print(note)
    megabytes = exported.page_file.stat().st_size / 1e6
    print(
        f"Send raters the page ({counted(sequences, 'sequence')}, {megabytes:.1f} MB): {exported.page_file}"
    )
    print(f"Do not send them its key: {exported.key_file}")


@app.command("import")
def import_(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Raters' files, or folders of them.")
    ],
    key: Annotated[
        Path | None, typer.Option(help="The page's key. Default: the one that the workspace keeps.")
    ] = None,
    output: judging.OutputOption = None,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    as_json: options.JsonOption = False,
) -> None:
    """Compute win rates, intervals and inter-rater agreement from the files that raters saved."""
    from storymine.comparing.rating_answers import import_ratings
    from storymine.comparing.reporting import publish
    from storymine.reports.rating_results import ratings_document

    place = options.open_workspace(workspace)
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
    print_report(document, publish(place, "ratings", document, figures, parameters, output), as_json)
