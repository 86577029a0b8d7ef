"""What cleaning deletes from the Delta tables."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import pyarrow as pa

from storymine.counts import counted
from storymine.ingest.imported import imported_features
from storymine.pipeline.cleaning.deletion import Deletion
from storymine.pipeline.cleaning.provenance import Provenance
from storymine.schemas import ALBUM_PHOTOS, CAPTIONS, FEATURES, OBJECTS, PHOTOS, REJECTS, STORIES, Table
from storymine.store.delta.history import History
from storymine.store.lineage import Snapshot
from storymine.store.tables import Part
from storymine.store.workspace import Workspace

Parts = set[tuple[str, str]]
"""Parts of tables, each as its table's path and its data set."""


def unread_parts(
    provenance: Provenance, kept: Parts, read: Iterable[Snapshot]
) -> tuple[Parts, set[Snapshot]]:
    """Return the derived parts that neither `kept` nor `read` needs, and the snapshots that they do need."""
    histories = provenance.histories
    records = {(path, name): r for path, each in histories.items() for name, r in each.records.items()}
    needed: set[Snapshot] = set()
    waiting, kept = set(read), set(kept)
    waiting.update(snapshot for part in kept & records.keys() for snapshot in records[part].inputs)
    while waiting := provenance.upstream(waiting) - needed:
        needed |= waiting
        parts = {(each.path, each.dataset) for each in waiting}
        kept |= parts
        waiting = {snapshot for part in parts & records.keys() for snapshot in records[part].inputs}
    derived = (each for each in histories.values() if not each.is_ingested)
    return {(each.path, name) for each in derived for name in each.datasets} - kept, needed


def parts_from_removed_rows(provenance: Provenance) -> Parts:
    """Return the derived parts made from removed rows, except those that `deleting_photo_rows` can repair."""
    return {
        (path, dataset)
        for path, history in provenance.histories.items()
        for dataset, record in history.records.items()
        if not history.is_ingested
        and provenance.lost_rows(
            each
            for each in record.inputs
            if history.variant.table not in (FEATURES, OBJECTS)
            or each.path != PHOTOS.name
            or not provenance.present_digest(PHOTOS.name, dataset)
        )
    }


def deleting_parts(history: History, dropped: Parts, versions: Collection[int]) -> Iterator[Deletion]:
    """Yield the deletion of a table's dropped parts, and of data files that no kept version then reads."""
    datasets = [name for name in history.datasets if (history.path, name) in dropped]
    if is_emptied(history, dropped):
        if size := history.size():
            yield Deletion("table variant", history.uri, size, history.delete)
        return

    def delete() -> None:
        for dataset in datasets:
            history.drop(dataset)
        history.delete_unread_files(versions)

    if (files := history.unread_files(versions, datasets)) or datasets:
        what = f"rows of {', '.join(datasets)}" if datasets else "unused data files"
        yield Deletion(what, history.uri, sum(files.values()), delete)


def listing_old_versions(history: History) -> Iterator[Deletion]:
    """Yield an entry that only lists old versions. `drop_old_versions` deletes them for all tables at once.

    That function deletes each table's log entries before its data files.
    """
    files = history.unread_files() if history.is_ingested else {}
    log = history.log_size() if history.has_old_rows() else 0
    if files or log:
        yield Deletion("old versions", history.uri, sum(files.values()) + log, lambda: None)


def is_emptied(history: History, dropped: Parts) -> bool:
    return not history.is_ingested and all((history.path, name) in dropped for name in history.datasets)


def deleting_photo_rows(workspace: Workspace, history: History, dropped: Parts) -> Iterator[Deletion]:
    """Yield deletions of the rows of removed photos. Other rows may have taken hours, and are kept."""
    tables, table = workspace.tables, history.variant.table

    def present(dataset: str, source: Table, *columns: str) -> set[tuple[Any, ...]]:
        return set(_rows(tables.read(Part(source, dataset), columns)))

    for dataset in history.datasets:
        part, sources = history.part(dataset), workspace.state().datasets.get(dataset)
        record = history.records.get(dataset)
        if (history.path, dataset) in dropped or table not in (FEATURES, OBJECTS, REJECTS):
            continue
        if table is REJECTS:
            # An ingest replaces its own rejects, but not those of later stages.
            keys = present(dataset, PHOTOS, "photo_id") | present(dataset, STORIES, "story_id")
            rows = tables.read(part, ["stage", "key"])
            gone = [stage != "ingest" and (key,) not in keys for stage, key in _rows(rows)]
        elif not history.is_ingested:
            photos = present(dataset, PHOTOS, "photo_id", "content_hash")
            rows = tables.read(part, ["photo_id", "content_hash"])
            gone = [row not in photos for row in _rows(rows)]
        elif sources and not (sources.vectors and part == imported_features(dataset, sources.vectors)):
            # These vectors were imported under another backbone's name, so no ingest will replace them.
            keys = present(dataset, ALBUM_PHOTOS, "photo_id") | present(dataset, CAPTIONS, "photo_id")
            rows = tables.read(part, ["photo_id"])
            gone = [row not in keys for row in _rows(rows)]
        else:
            continue
        if any(gone):
            renewed = record if table is REJECTS else record and record.model_copy(update={"digest": None})
            distinct = rows.filter(gone).group_by(rows.column_names).aggregate([])
            delete = partial(history.delete_rows, dataset, distinct, renewed)
            yield Deletion(
                f"{counted(sum(gone), 'row')} of removed photos of {dataset}", history.uri, 0, delete
            )


def drop_old_versions(histories: Collection[History], follow: Callable[[Mapping[str, int]], None]) -> None:
    """Leave each table only its present rows, in its files and in its log.

    `follow` gets the first remaining version of each shortened table, before any version is gone.
    """
    logged = [each for each in histories if each.exists]
    first_versions = {each.path: each.checkpoint() for each in logged if each.has_old_rows()}
    for history in logged:
        history.settle(first_versions)
    follow(first_versions)
    for history in histories:
        history.delete_log_before(first_versions.get(history.path, 0))
        history.delete_unread_files()


def _rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    return zip(*table.to_pydict().values(), strict=True)
