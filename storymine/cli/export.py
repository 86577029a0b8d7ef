"""`storymine export`."""

from pathlib import Path
from typing import Annotated

import typer

from storymine.cli import options
from storymine.cli.output import print_json
from storymine.errors import InputError


def export(
    model: Annotated[str, typer.Argument(metavar="MODEL", help=options.MODEL_HELP)],
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A folder that does not exist yet.")],
    as_json: options.JsonOption = False,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
) -> None:
    """Copy a model to a folder, which works on any machine without the workspace."""
    from shutil import copytree

    from storymine.telling.finding import found_storyteller

    with found_storyteller(options.open_workspace(workspace), model, servable=True) as (files, uri):
        try:
            copytree(files, folder)
        except FileExistsError:
            raise InputError(f"{folder} exists already. Remove it, or name a new folder.") from None
        except OSError as error:
            raise InputError(f"Cannot make {folder}: {error.strerror or error}.") from None
    folder.chmod(folder.stat().st_mode | 0o055)  # copytree may have copied a private folder's mode
    if as_json:
        print_json({"model": uri, "path": str(folder)})
    else:
        print(f"{uri} is in {folder}. Use it with: storymine tell PHOTOS --model {folder.absolute()}")
