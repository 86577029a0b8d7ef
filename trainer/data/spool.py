"""A training's working copy of its tables, in Arrow IPC files that every rank maps into memory."""

import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from filelock import FileLock

# A change of layout needs a new name, or a training that is resumed would meet the old one.
_NAME = "spool-4"


class SpooledTable:
    """A rank reads only the pages of its own batches' rows, so a table may be larger than memory."""

    def __init__(self, path: Path) -> None:
        self.table = pa.ipc.open_file(pa.memory_map(str(path))).read_all()
        self._chunks = {name: self.table[name].chunks for name in self.table.column_names}
        self._starts = np.cumsum([0, *map(len, self._chunks["id"])])

    def find(self, ids: pa.Array | pa.ChunkedArray) -> np.ndarray:
        """The row of each id, or −1."""
        return pc.index_in(ids, self.table["id"]).fill_null(-1).to_numpy()

    def take(self, column: str, rows: np.ndarray) -> pa.Array:
        """Gather one or more rows of a column. Arrow's own `take` would first copy all chunks into one."""
        owners, chunks = self._starts.searchsorted(rows, "right") - 1, self._chunks[column]
        places = zip(owners.tolist(), (rows - self._starts[owners]).tolist(), strict=True)
        return pa.concat_arrays([chunks[owner].slice(place, 1) for owner, place in places])


def spool(
    parent: Path, tables: Mapping[str, Callable[[], Iterable[pa.RecordBatch]]]
) -> dict[str, SpooledTable]:
    """Write each table's batches, which have an `id` column. The first rank writes, and the others wait."""
    folder, partial = parent / _NAME, parent / f"{_NAME}.partial"
    parent.mkdir(parents=True, exist_ok=True)
    with FileLock(parent / ".spool.lock"):
        with suppress(FileNotFoundError, pa.ArrowInvalid):  # a file that was cut short has lost its footer
            return {name: SpooledTable(folder / f"{name}.arrow") for name in tables}
        remove_spool(parent)
        partial.mkdir(exist_ok=True)  # a killed process may have left it
        try:
            for name, batches in tables.items():
                _write(partial / f"{name}.arrow", batches())
            partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
    return {name: SpooledTable(folder / f"{name}.arrow") for name in tables}


def remove_spool(parent: Path) -> None:
    """Rename it before deleting, so that files left by a kill, or still mapped on NFS, are never reused."""
    with suppress(FileNotFoundError):
        renamed = (parent / _NAME).rename(parent / f"{_NAME}.{uuid4().hex}")
        shutil.rmtree(renamed, ignore_errors=True)


def _write(path: Path, batches: Iterable[pa.RecordBatch]) -> None:
    first = next(rest := iter(batches), pa.record_batch({"id": pa.array([], pa.string())}))
    with pa.ipc.new_file(str(path), first.schema) as file:
        for batch in chain([first], rest):
            file.write_batch(batch)
