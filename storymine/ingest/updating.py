"""The entry points of ingest: adding sources to data sets, and reading data sets again."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from storymine.conf.settings import Settings, Split
from storymine.errors import InputError
from storymine.ingest.dataset import Ingested, ingest_dataset
from storymine.ingest.imported import imported_features, imported_transactions
from storymine.ingest.sources import assign, parse_source
from storymine.schemas import ALBUM_PHOTOS, CAPTIONS, IMPORTED_GRAPHS, PHOTOS, REJECTS, RELATIONS, STORIES
from storymine.store.paths import require_table_root
from storymine.store.tables import Part, Tables
from storymine.store.workspace import Dataset, Source, Workspace

__all__ = ["Ingested", "ingest", "lost_parts", "parse_source", "refresh"]


def ingest(
    workspace: Workspace, sources: Sequence[Source], settings: Settings, dataset: str | None = None
) -> list[Ingested]:
    """Add `sources` to their data sets, and read each of those again from all of its sources.

    The caller holds the workspace's lock. A data set's sources are recorded only once they have been read.
    """
    planned = workspace.state()
    names = assign(planned, sources, dataset)
    results = []
    for name in names:
        results.append(ingest_dataset(workspace, name, planned.datasets[name], settings.split))
        with workspace.editing() as state:
            state.datasets[name] = planned.datasets[name]
            if results[-1].kind == "stories":
                # Vectors that were ingested before their stories are no longer a data set of their own.
                for adopted in state.datasets.keys() - planned.datasets.keys():
                    del state.datasets[adopted]
                state.last_datasets = [result.dataset for result in results if result.kind == "stories"]
    return results + _restore(workspace, names, settings)


def refresh(workspace: Workspace, names: Sequence[str], settings: Settings) -> list[Ingested]:
    """Read data sets again from their recorded sources."""
    datasets = workspace.state().datasets
    for name in names:
        if name not in datasets:
            known = ", ".join(datasets) or "none"
            raise InputError(
                f"{workspace.folder} has no data set {name!r} (it has: {known}). Ingest it first."
            )
    results = [ingest_dataset(workspace, name, datasets[name], settings.split) for name in names]
    return results + _restore(workspace, names, settings)


def lost_parts(tables: Tables, name: str, dataset: Dataset) -> list[Part]:
    """The parts that were ingested for a data set, and are now damaged or gone."""
    return [part for part in _parts(name, dataset) if tables.record(part) is None]


def _restore(workspace: Workspace, read: Collection[str], settings: Settings) -> list[Ingested]:
    """Ingest again each other data set that has lost rows. All share the source tables, so damage spreads."""
    tables, results = workspace.tables, []
    for name, dataset in workspace.state().datasets.items():
        if name in read or dataset.transactions or not lost_parts(tables, name, dataset):
            continue
        records = filter(None, map(tables.record, _parts(name, dataset)))
        recorded = (each.settings["split"] for each in records if "split" in each.settings)
        shares = next(recorded, settings.split)
        with suppress(InputError):  # this command does not need the data set, and `status` reports it
            results.append(ingest_dataset(workspace, name, dataset, Split.model_validate(shares)))
    return results


def _parts(name: str, dataset: Dataset) -> list[Part]:
    if dataset.transactions:
        return list(imported_transactions(name))
    if dataset.relations:
        return [Part(RELATIONS, name), Part(REJECTS, name)]
    if not (dataset.photos or dataset.stories):
        return []  # vectors that wait for their stories
    tables = [PHOTOS, REJECTS] if dataset.photos else [PHOTOS, CAPTIONS, STORIES, ALBUM_PHOTOS, REJECTS]
    parts = [Part(table, name) for table in tables + ([IMPORTED_GRAPHS] if dataset.graphs else [])]
    return parts + ([imported_features(name, dataset.vectors)] if dataset.stories and dataset.vectors else [])


def settle_table_root(workspace: Workspace, settings: Settings) -> None:
    """Record the `tables` setting in the workspace, so that later commands find the tables without it."""
    if settings.tables is None:
        return
    root = settings.tables if "://" in settings.tables else str(Path(settings.tables).expanduser().resolve())
    require_table_root(root)
    with workspace.editing() as state:
        if state.datasets and root.rstrip("/") != workspace.tables.root:
            raise InputError(
                f"This workspace keeps its tables at {workspace.tables.root}. Use a new workspace for {root}."
            )
        state.tables = root
