"""Data sets that share photos are split together, so that no test photo leaks into training."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from storymine.conf.settings import Split
from storymine.ingest.parts import SourceParts
from storymine.ingest.splits import SplitPhoto, split_photos, with_splits
from storymine.readers.corpus import Story
from storymine.schemas import PHOTOS, STORIES
from storymine.store.tables import Part, Tables
from storymine.store.workspace import Workspace

DRAWN = "split_drawn"
"""The key, in the lineage settings of `stories`, that says whether ingest drew all splits at random."""


class _Neighbour(NamedTuple):
    """Another data set that shares photo files with the one being ingested."""

    parts: SourceParts
    stories: list[Story]
    """Its stories. Their splits are empty if ingest had drawn them."""
    photos: list[SplitPhoto]


def split_with_neighbours(
    workspace: Workspace, dataset: str, stories: list[Story], hashes: Mapping[str, str], shares: Split
) -> list[Story]:
    """Give the stories their splits, and rewrite the drawn splits of other data sets that must agree.

    `hashes` has the content hash of each photo that has a file.
    """
    neighbours = list(_neighbours(workspace, dataset, set(hashes.values()), shares))
    photos = split_photos(stories, dataset, hashes) + [photo for each in neighbours for photo in each.photos]
    for parts, theirs, _ in neighbours:
        if parts.settings.get(DRAWN):
            parts.write(STORIES, with_splits(theirs, shares, photos, parts.dataset))
    return with_splits(stories, shares, photos, dataset)


def _neighbours(workspace: Workspace, dataset: str, reached: set[str], shares: Split) -> Iterator[_Neighbour]:
    """Yield each data set that a chain of shared photo files links to the content hashes in `reached`.

    A data set whose splits were drawn with other split settings is left out.
    """
    tables = workspace.tables
    names = [name for name in workspace.state().datasets if reached and name != dataset]
    others = {name: _hashes(tables, name) for name in names}
    while name := next((name for name in others if not reached.isdisjoint(others[name].values())), None):
        hashes, record = others.pop(name), tables.record(Part(STORIES, name))
        if record is None or (record.settings.get(DRAWN) and record.settings["split"] != shares.model_dump()):
            continue
        stories = [Story(**row) for row in tables.read(Part(STORIES, name), Story._fields).to_pylist()]
        if record.settings.get(DRAWN):
            stories = [story._replace(split="") for story in stories]
        reached.update(hashes.values())
        photos = split_photos(stories, name, hashes)
        yield _Neighbour(SourceParts(tables, name, record.settings), stories, photos)


def _hashes(tables: Tables, dataset: str) -> dict[str, str]:
    if tables.damage(Part(PHOTOS, dataset)):
        return {}  # the splits are made to agree when that data set is read again
    columns = tables.read(Part(PHOTOS, dataset), ["photo_id", "content_hash"]).to_pydict()
    return dict(zip(*columns.values(), strict=True))
