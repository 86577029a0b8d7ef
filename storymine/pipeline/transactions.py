"""Transactions that a user brings, put in the place of those that the Spark jobs would make."""

import hashlib
from pathlib import Path

from storymine.pipeline.plan import imported_transactions
from storymine.readers.transactions import read_transactions
from storymine.store.lineage import Record, fingerprint
from storymine.store.workspace import Dataset, Source, Workspace


def import_transactions(workspace: Workspace, path: Path) -> str:
    """Store the file as a data set of its own, and give that set's name."""
    source = Source(kind="transactions", path=str(path.expanduser().resolve()))
    name = f"transactions-{fingerprint(source.path)[:8]}"
    tables = read_transactions(Path(source.path), name)
    with Path(source.path).open("rb") as file:
        record = Record(
            digest=hashlib.file_digest(file, "sha256").hexdigest(), settings={"path": source.path}
        )
    for part, rows in zip(imported_transactions(name), tables, strict=True):
        if workspace.tables.record(part) != record:
            workspace.tables.write(part, rows, record)
    with workspace.editing() as state:
        state.datasets[name] = Dataset(transactions=source)
    return name
