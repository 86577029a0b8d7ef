"""Importing a user's ready-made transactions, which replace those that the Spark jobs would make."""

import hashlib
from pathlib import Path

from storymine.conf.settings import Settings
from storymine.ingest.imported import imported_transactions
from storymine.ingest.updating import settle_table_root
from storymine.readers.transactions import read_transactions
from storymine.store.lineage import Record, fingerprint
from storymine.store.workspace import Dataset, Source, Workspace


def mining_from(workspace: Workspace, path: Path, settings: Settings, scored: bool = False) -> Settings:
    """Import the file, and return settings that mine it.

    With `scored`, it also fills an empty `data.score`.
    """
    with workspace.locked():
        settle_table_root(workspace, settings)
        imported = (import_transactions(workspace, path),)
    score = settings.data.score or (imported if scored else ())
    data = settings.data.model_copy(update={"mine": imported, "score": score})
    return settings.model_copy(update={"data": data})


def import_transactions(workspace: Workspace, path: Path) -> str:
    """Store the file as a data set of its own, and return that data set's name."""
    source = Source(kind="transactions", path=str(path.expanduser().resolve()))
    name = f"transactions-{fingerprint(source.path)[:8]}"
    tables = read_transactions(Path(source.path), name)
    with Path(source.path).open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    record = Record(digest=digest, settings={"path": source.path})
    for part, rows in zip(imported_transactions(name), tables, strict=True):
        if workspace.tables.record(part) != record:
            workspace.tables.write(part, rows, record)
    with workspace.editing() as state:
        state.datasets[name] = Dataset(transactions=source)
    return name
