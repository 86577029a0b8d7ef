"""`storymine ingest`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from storymine.cli.options import (
    DEFAULT_WORKSPACE,
    BackboneOption,
    ColumnOption,
    ConfigOption,
    DatasetOption,
    JsonOption,
    PhotoSizeOption,
    PhotosOption,
    SetOption,
    WorkspaceOption,
)
from storymine.cli.output import print_json

if TYPE_CHECKING:
    from storymine.ingest.updating import Ingested
    from storymine.pipeline.launch.processes import Listener

SOURCE_HELP = (
    "Stories: vist:DIR, captions:PATH, stories:FILE or sample. Photos without stories: photos:DIR. "
    "Precomputed: features:PATH, graphs:PATH. Annotated relations: relations:PATH."
)


def ingest(
    sources: Annotated[list[str], typer.Argument(metavar="KIND:PATH...", help=SOURCE_HELP)],
    dataset: DatasetOption = None,
    photos: PhotosOption = None,
    columns: ColumnOption = None,
    backbone: BackboneOption = None,
    photo_size: PhotoSizeOption = None,
    config: ConfigOption = None,
    overrides: SetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Read a data set into the workspace's tables."""
    from storymine.cli.progress import working_in
    from storymine.conf.loading import load_settings
    from storymine.ingest import updating as ingesting
    from storymine.ingest.sources import with_columns
    from storymine.ingest.updating import settle_table_root
    from storymine.pipeline.launch.events import Event
    from storymine.pipeline.overlap import overlap
    from storymine.store.workspace import Workspace

    settings, place = load_settings(config, overrides or ()), Workspace(workspace)
    parsed = [ingesting.parse_source(source, photos, backbone, photo_size) for source in sources]
    parsed = with_columns(parsed, columns or ())
    with working_in(place) as listener, place.locked():
        listener(Event(kind="progress", stage="ingest"))
        settle_table_root(place, settings)
        results = ingesting.ingest(place, parsed, settings, dataset)
        report_ingested(results, listener)
        names = [result.dataset for result in results if result.kind == "stories"]
        if found := overlap(place.tables, names, names):
            listener(Event(kind="note", text=found.describe()))
    if as_json:
        print_json({"datasets": [asdict(result) for result in results], "overlap": found and asdict(found)})


def report_ingested(results: "list[Ingested]", listener: "Listener") -> None:
    from storymine.pipeline.launch.events import Event
    from storymine.readers.tables.columns import describe_columns

    for result in results:
        stage = f"ingest ({result.dataset})"
        counts = {f"{split} stories": count for split, count in result.stories.items()}
        counts |= {f"{split} relations": count for split, count in result.relations.items()}
        photos = "annotated photos" if result.kind == "relations" else "photos"
        counts |= {photos: result.photos, "vectors": result.vectors, "graphs": result.graphs}
        listener(Event(kind="done" if result.changed else "skipped", stage=stage, text=_listed(counts)))
        if result.columns:
            listener(Event(kind="note", text=describe_columns(result.columns)))
        if result.rejected:
            listener(Event(kind="note", text=f"rejected: {_listed(result.rejected)}"))


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
