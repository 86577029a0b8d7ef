"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from storymine.errors import InputError

DEFAULT_WORKSPACE = Path("workspace")

WorkspaceOption = Annotated[
    Path,
    typer.Option("--workspace", file_okay=False, help="Folder of the tables, checkpoints and MLflow store."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as one JSON document.")]
ConfigOption = Annotated[str | None, typer.Option("--config", help="A preset's name or a YAML file.")]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a setting. Repeatable.")
]
DatasetOption = Annotated[
    str | None, typer.Option("--dataset", help="Name of the data set. Default: its folder's or file's name.")
]
PhotosOption = Annotated[Path | None, typer.Option("--photos", help="A second folder to find photos in.")]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="ROLE=NAME",
        help="A table's column for the role photo, sentence, story, position, album or split. "
        "ROLE= says that it has none. Repeatable, and remembered with the data set.",
    ),
]
BackboneOption = Annotated[
    str | None, typer.Option("--backbone", help="The timm model that made the vectors of features:PATH.")
]
PhotoSizeOption = Annotated[
    int | None,
    typer.Option(
        "--photo-size",
        min=32,
        max=2048,
        help="Side of the square that whole photos were resized to for features:PATH. Default: not resized.",
    ),
]


def check_page(page: Path | None) -> None:
    """A shell's `--html *.jpg` must not cost a photo."""
    if page and page.expanduser().exists() and page.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--html would overwrite {page}. Give it the name of the page, such as story.html.")
