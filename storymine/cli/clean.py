"""`storymine clean` and `storymine remove`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from storymine.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption
from storymine.cli.output import print_json, print_table


def clean(
    history: Annotated[
        bool,
        typer.Option("--history", help="Also drop all old table versions, and all copies of removed rows."),
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List what would go, and delete nothing.")
    ] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Delete logs, finished trainings' resume checkpoints, and derived tables that nothing reads."""
    from rich.filesize import decimal

    from storymine.pipeline.cleaning.clean import clean as clean_workspace
    from storymine.store.workspace import Workspace

    place = Workspace(workspace)
    result = clean_workspace(place, history, dry_run)
    if as_json:
        print_json(result)
        return
    if result["deleted"]:
        rows = ([d["what"], decimal(d["bytes"]), _within(place.folder, d["path"])] for d in result["deleted"])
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
    dataset: Annotated[str, typer.Argument(metavar="DATASET", help="A name that `status` shows.")],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Take a data set, and the tables made from it, out of the workspace. Your own files stay."""
    from storymine.pipeline.cleaning.remove import remove as remove_dataset
    from storymine.store.workspace import Workspace

    result = remove_dataset(Workspace(workspace), dataset)
    if as_json:
        print_json(result)
        return
    print(f"Removed {dataset} from {len(result['tables'])} tables.")
    _print_models(result["models"])
    print(
        "Old table versions, runs and reports still hold its rows. `storymine clean --history` deletes them."
    )


def _print_models(models: list[dict[str, Any]]) -> None:
    if models:
        print(
            "\nThese registered models learned from removed rows. They stay until you delete them in MLflow:"
        )
        print_table(["model", "data sets"], ([each["model"], ", ".join(each["datasets"])] for each in models))


def _within(folder: Path, path: str) -> str:
    return path.removeprefix(f"{folder.as_uri()}/").removeprefix(f"{folder}/")
