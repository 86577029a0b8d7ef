"""`storymine ingest`."""

from dataclasses import asdict
from typing import Annotated

import typer

from storymine.cli import options
from storymine.cli.output import print_json


def ingest(
    sources: Annotated[list[str], typer.Argument(metavar="KIND:PATH...", help=options.SOURCE_HELP)],
    dataset: options.DatasetOption = None,
    photos: options.PhotosOption = None,
    columns: options.ColumnOption = None,
    backbone: options.BackboneOption = None,
    photo_size: options.PhotoSizeOption = None,
    config: options.ConfigOption = None,
    overrides: options.SetOption = None,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    as_json: options.JsonOption = False,
) -> None:
    """Read a data set into the workspace's tables."""
    from storymine.cli.progress import report_ingested, working_in
    from storymine.conf.loading import load_settings
    from storymine.ingest import updating
    from storymine.ingest.sources import with_columns
    from storymine.pipeline.launch.events import Event
    from storymine.pipeline.overlap import overlap

    settings, place = load_settings(config, overrides or ()), options.open_workspace(workspace)
    parsed = [updating.parse_source(source, photos, backbone, photo_size) for source in sources]
    parsed = with_columns(parsed, columns or ())
    with working_in(place) as listener, place.locked():
        listener(Event(kind="progress", stage="ingest"))
        updating.settle_table_root(place, settings)
        results = updating.ingest(place, parsed, settings, dataset)
        report_ingested(results, listener)
        names = [result.dataset for result in results if result.kind == "stories"]
        if shared := overlap(place.tables, names, names):
            listener(Event(kind="note", text=shared.describe()))
    if as_json:
        print_json({"datasets": list(map(asdict, results)), "overlap": shared and asdict(shared)})
