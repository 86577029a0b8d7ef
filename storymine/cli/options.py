"""The options that several commands share, and the workspace and plan that they name."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from storymine.errors import InputError
from storymine.hardware.startup import spare_arrow_pandas

if TYPE_CHECKING:
    from storymine.pipeline.plan import Plan
    from storymine.store.workspace import Workspace

DEFAULT_WORKSPACE = Path("workspace")
SOURCE_HELP = (
    "Stories: vist:DIR, captions:PATH, stories:FILE or sample. Stories without photos: text:PATH. "
    "Photos without stories: photos:DIR. "
    "Precomputed: features:PATH, graphs:PATH. Annotated relations: relations:PATH."
)
_DATA_HELP = f"{SOURCE_HELP} Repeatable. Default: the data used last in this workspace, else the sample."

MODEL_HELP = "starter, or a version, alias, MLflow URI or model's folder."

ModelOption = Annotated[
    str | None,
    typer.Option("--model", help=f"{MODEL_HELP} Default: champion, else the newest real one, else starter."),
]
WriterOption = Annotated[
    str | None,
    typer.Option("--writer", metavar="URL", help="An OpenAI-compatible server to write the story."),
]
WriterModelOption = Annotated[
    str | None, typer.Option("--writer-model", metavar="NAME", help="That server's model.")
]
SendPhotosOption = Annotated[
    bool, typer.Option("--send-photos", help="Send it the photos too, and not only words.")
]
WorkspaceOption = Annotated[
    Path,
    typer.Option("--workspace", file_okay=False, help="Folder of the tables, checkpoints and MLflow store."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as one JSON document.")]
ConfigOption = Annotated[str | None, typer.Option("--config", help="A preset's name or a YAML file.")]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a setting. Repeatable.")
]
DataOption = Annotated[list[str] | None, typer.Option("--data", metavar="KIND:PATH", help=_DATA_HELP)]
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
        "An empty NAME means that the table has none. Repeatable, and stored with the data set.",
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


def open_workspace(folder: Path) -> "Workspace":
    from storymine.store.workspace import Workspace  # deltalake is too slow to import for `--help`

    spare_arrow_pandas()
    return Workspace(folder)


def open_plan(folder: Path, config: str | None, overrides: list[str] | None) -> "Plan":
    from storymine.conf.loading import load_settings
    from storymine.pipeline.plan import Plan

    return Plan(open_workspace(folder), load_settings(config, overrides or ()))


def check_page(page: Path | None) -> None:
    """Refuse to overwrite a file that is not HTML, as `--html *.jpg` would after the shell expands it."""
    if page and page.expanduser().exists() and page.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--html would overwrite {page}. Give it the name of the page, such as story.html.")
