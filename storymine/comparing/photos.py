"""Locating the photos of scored stories, in a folder or through the workspace's `photos` table."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from storymine.errors import InputError
from storymine.ingest.photos import check_photos
from storymine.readers.corpus import Reject
from storymine.schemas import PHOTOS
from storymine.store.tables import Part
from storymine.store.workspace import Workspace

Locator = Callable[[Collection[str]], Mapping[str, str | Reject]]
"""Maps each photo id to the photo's URI, or to the reason why it has none."""


def in_folder(folder: Path) -> Locator:
    def locate(photo_ids: Collection[str]) -> Mapping[str, str | Reject]:
        photos, faults = check_photos({name: name for name in photo_ids}, [folder.resolve()], {})
        return {**faults, **{name: photo.uri for name, photo in photos.items()}}

    return locate


def in_workspace_if_any(workspace: Workspace, dataset: str | None) -> Locator:
    """As `in_workspace`, but a workspace without photos is no error: every photo is missing from it."""
    if workspace.tables.first(Part(PHOTOS, dataset or ""), ["photo_id"]):
        return in_workspace(workspace, dataset)
    detail = f"{workspace.folder} holds no photos"
    return lambda photo_ids: {name: Reject(name, "missing_photo", detail) for name in photo_ids}


def in_workspace(workspace: Workspace, dataset: str | None) -> Locator:
    rows = workspace.tables.read(Part(PHOTOS, dataset or ""), ["dataset", "photo_id", "content_hash", "uri"])
    if not len(rows):
        raise InputError(f"{workspace.folder} holds no photos to show. Give their folder with --photos.")
    uris: dict[str, dict[str, str]] = defaultdict(dict)
    for row in rows.to_pylist():
        # A model that was trained on several data sets prefixes each id with its data set.
        for name in (row["photo_id"], f"{row['dataset']}/{row['photo_id']}"):
            uris[name][row["content_hash"]] = row["uri"]

    def find(name: str) -> str | Reject:
        if name not in uris:
            return Reject(name, "missing_photo", f"the workspace has no photo {name}")
        if len(uris[name]) > 1:
            return Reject(name, "ambiguous_photo", f"several data sets have a photo {name}: give --dataset")
        return next(iter(uris[name].values()))

    return lambda photo_ids: {name: find(name) for name in photo_ids}
