"""A workspace's tables by name, for users' own pandas and Spark code."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from storymine.errors import InputError
from storymine.schemas import TABLES
from storymine.store.tables import Part, Tables
from storymine.store.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd


def table_path(name: str, *, workspace: str | os.PathLike[str] = "workspace") -> str:
    """The path or URI of a Delta table. For a derived table, that is the variant which was used last."""
    tables, part = _found(name, workspace)
    return tables.uri(part)


def read_table(
    name: str, *, workspace: str | os.PathLike[str] = "workspace", columns: Sequence[str] | None = None
) -> "pd.DataFrame":
    """The table at `table_path`, with all its data sets, in memory."""
    tables, part = _found(name, workspace)
    if unknown := set(columns or ()) - set(part.table.schema.names):
        raise InputError(
            f"{name} has no column {min(unknown)!r}. It has: {', '.join(part.table.schema.names)}."
        )
    return tables.read(part, columns).to_pandas()


def _found(name: str, folder: str | os.PathLike[str]) -> tuple[Tables, Part]:
    workspace = Workspace(Path(folder))
    tables, keys = workspace.tables, workspace.state().last_keys
    parts = {name: Part(table, key=keys.get(name, "")) for name, table in TABLES.items()}
    if name not in parts or tables.open(parts[name]) is None:
        present = ", ".join(name for name, part in parts.items() if tables.open(part)) or "none"
        raise InputError(f"{workspace.folder} has no table {name!r}. It has: {present}.")
    return tables, parts[name]
