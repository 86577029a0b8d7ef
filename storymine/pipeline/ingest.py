"""Ingest: users' files into the source tables."""

from collections.abc import Sequence

from conf.settings import Settings
from storymine.errors import InputError
from storymine.pipeline.ingest_dataset import Ingested, ingest_dataset
from storymine.pipeline.ingest_sources import assign, parse_source
from storymine.store.workspace import Source, Workspace

__all__ = ["Ingested", "ingest", "parse_source", "refresh"]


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
                # Waiting vectors that were adopted are no longer a data set of their own.
                state.datasets = {
                    key: each for key, each in state.datasets.items() if key in planned.datasets
                }
                state.last_datasets = [result.dataset for result in results if result.kind == "stories"]
    return results


def refresh(workspace: Workspace, names: Sequence[str], settings: Settings) -> list[Ingested]:
    """Read data sets again from their recorded sources."""
    datasets = workspace.state().datasets
    for name in names:
        if name not in datasets:
            known = ", ".join(datasets) or "none"
            raise InputError(
                f"{workspace.folder} has no data set {name!r} (it has: {known}). Ingest it first."
            )
    return [ingest_dataset(workspace, name, datasets[name], settings.split) for name in names]
