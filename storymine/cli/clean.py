"""`storymine clean` and `storymine remove`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from storymine.cli import options
from storymine.cli.output import print_json, print_table
from storymine.counts import counted


def clean(
    history: Annotated[
        bool,
        typer.Option("--history", help="Also delete old table versions, and every copy of removed rows."),
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list what would be deleted.")] = False,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    as_json: options.JsonOption = False,
) -> None:
    """Delete logs, finished trainings' resume checkpoints, and derived tables that nothing reads."""
    from rich.filesize import decimal

    from storymine.pipeline.cleaning.clean import clean as clean_workspace

    place = options.open_workspace(workspace)
    result = clean_workspace(place, history, dry_run)
    if as_json:
        print_json(result)
        return
    if deleted := result["deleted"]:
        rows = ([d["what"], decimal(d["bytes"]), _relative(place.folder, d["path"])] for d in deleted)
        print_table(["what", "size", "path"], rows)
        print(f"{'This would free' if dry_run else 'Freed'} {decimal(result['bytes'])}.")
    else:
        print("There is nothing to delete.")
    if result["runs"]:
        print(f"\nThese runs {'could' if dry_run else 'can'} no longer be reproduced:")
        rows = ([run["run_id"], run["name"], ", ".join(run["models"])] for run in result["runs"])
        print_table(["run", "name", "model"], rows)
    _print_models(result["models"])
    for note in result["notes"]:
        print(note)


def remove(
    dataset: Annotated[str, typer.Argument(metavar="DATASET", help="A data set that `status` lists.")],
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    as_json: options.JsonOption = False,
) -> None:
    """Remove a data set, and the tables made from it, from the workspace. Your source files are kept."""
    from storymine.pipeline.cleaning.remove import remove as remove_dataset

    result = remove_dataset(options.open_workspace(workspace), dataset)
    if as_json:
        print_json(result)
        return
    print(f"Removed {dataset} from {counted(len(result['tables']), 'table')}.")
    _print_models(result["models"])
    print("Old table versions, runs and reports hold its rows. `storymine clean --history` deletes them.")


def _print_models(models: list[dict[str, Any]]) -> None:
    if models:
        print("\nThese registered models learned from removed rows, and stay until deleted in MLflow:")
        print_table(["model", "data sets"], ([each["model"], ", ".join(each["datasets"])] for each in models))


def _relative(folder: Path, path: str) -> str:
    return path.removeprefix(f"{folder.as_uri()}/").removeprefix(f"{folder}/")
