"""Writing one data set's parts of the source tables, with no commit for rows that are as before."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from schemas import PHOTOS, REJECTS, Table
from storymine.pipeline.ingest_photos import Photo
from storymine.readers.corpus import Reject
from storymine.store.lineage import Record
from storymine.store.tables import Part, Tables


@dataclass
class SourceParts:
    tables: Tables
    dataset: str
    settings: dict[str, Any]
    """What each commit records."""
    changed: bool = False
    """Whether anything written so far differs in contents from before."""

    def known_photos(self) -> dict[str, Photo]:
        columns = self.tables.read(Part(PHOTOS, self.dataset), Photo._fields).to_pydict().values()
        return {row[0]: Photo(*row) for row in zip(*columns, strict=True)}

    def known_rejects(self) -> list[Reject]:
        rows = self.tables.read(Part(REJECTS, self.dataset), ["stage", *Reject._fields])
        columns = rows.to_pydict().values()
        return [Reject(*row) for stage, *row in zip(*columns, strict=True) if stage == "ingest"]

    def write(self, table: Table, rows: Sequence[Any]) -> None:
        """`rows` are named tuples with the table's columns."""
        self._replace(table, rows, _digest(rows))

    def write_photos(self, photos: Sequence[Photo], known: dict[str, Photo]) -> None:
        # A photo that was moved or touched gets a new row, but keeps the digest that later stages go by.
        moved = any(known.get(photo.photo_id) != photo for photo in photos)
        self._replace(PHOTOS, photos, _digest((each.photo_id, each.content_hash) for each in photos), moved)

    def write_rejects(self, rejects: Sequence[Reject]) -> dict[str, int]:
        """Returns how many there are for each reason."""
        # Later stages write this part too, so its record may be theirs: compare the rows themselves.
        part, digest = Part(REJECTS, self.dataset), _digest(rejects)
        if not self.tables.record(part) or _digest(self.known_rejects()) != digest:
            rows = _arrow(part, rejects, stage="ingest")
            self.tables.write(part, rows, Record(digest=digest, settings=self.settings), stage="ingest")
            self.changed = True
        return dict(Counter(reject.reason for reject in rejects).most_common())

    def _replace(self, table: Table, rows: Sequence[Any], digest: str, stale: bool = False) -> None:
        part = Part(table, self.dataset)
        before, record = self.tables.record(part), Record(digest=digest, settings=self.settings)
        if stale or before != record:
            self.tables.write(part, _arrow(part, rows), record)
        self.changed |= before is None or before.digest != digest


def stamp(path: Path) -> tuple[str, int, int] | None:
    """What tells an untouched file without reading it."""
    try:
        stat = path.stat()
    except OSError:
        return None
    return str(path), stat.st_size, stat.st_mtime_ns


def _digest(rows: Iterable[Sequence[Any]]) -> str:
    """A hash of rows that does not depend on their order."""
    total = sum(int.from_bytes(hashlib.sha256(json.dumps(row).encode()).digest()[:8]) for row in rows)
    return f"{total % 2**64:016x}"


def _arrow(part: Part, rows: Sequence[Any], **same: str) -> pa.Table:
    same = {"dataset": part.dataset, **same}
    schema = part.table.schema
    columns = {name: [same.get(name) or getattr(row, name) for row in rows] for name in schema.names}
    return pa.Table.from_pydict(columns, schema)
