"""What cleaning deletes of the photos that ingest copied out of Parquet files."""

from collections.abc import Iterator

from storymine.pipeline.cleaning.deletion import Deletion, deleting, named
from storymine.readers.tables.embedded_photos import FILE_PATTERN, FOLDER
from storymine.schemas import PHOTOS
from storymine.store.tables import Part
from storymine.store.workspace import Workspace


def deleting_extracted_photos(workspace: Workspace) -> Iterator[Deletion]:
    """Yield the deletion of the copies that no data set has. Data sets share the copy of a shared photo."""
    if files := named(folder := workspace.folder / FOLDER, FILE_PATTERN):
        uris = workspace.tables.read(Part(PHOTOS), ["uri"])["uri"].to_pylist()
        # Only the names are compared, because the workspace may have moved since the ingest.
        used = {uri.rpartition("/")[2] for uri in uris}
        yield from deleting(
            "unused photos from Parquet files", folder, [x for x in files if x.name not in used]
        )
