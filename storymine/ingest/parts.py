"""Writing one data set's parts of the source tables. Unchanged rows cause no commit."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes, urlsplit

import pyarrow as pa

from storymine.ingest.photos import Photo, file_stamp
from storymine.readers.corpus import Reject
from storymine.schemas import PHOTOS, REJECTS, Table
from storymine.store.lineage import Record, fingerprint
from storymine.store.tables import Part, Tables

_STAMPS = "stamps"
_MAX_STAMP_GROUPS = 256


@dataclass
class SourceParts:
    tables: Tables
    dataset: str
    settings: dict[str, Any]
    """The settings that each commit records in its lineage."""
    changed: bool = False
    """Whether anything written so far differs in contents from before."""

    def known_photos(self) -> dict[str, Photo]:
        """Return the stored photos by id. Only those whose files are unchanged since then have a `stamp`."""
        part = Part(PHOTOS, self.dataset)
        if self.tables.damage(part):
            return {}
        columns = self.tables.read(part, PHOTOS.schema.names[1:]).to_pydict().values()
        photos = [Photo(*row) for row in zip(*columns, strict=True)]
        record = self.tables.record(part)
        recorded = set(record.settings.get(_STAMPS, ()) if record else ())
        known = {photo.photo_id: photo for photo in photos}
        stamped = [photo._replace(stamp=file_stamp(_path(photo))) for photo in photos]
        for digest, group in _stamp_groups(stamped).items():
            if digest in recorded:
                known |= {photo.photo_id: photo for photo in group}
        return known

    def known_rejects(self) -> list[Reject]:
        rows = self.tables.read(Part(REJECTS, self.dataset), ["stage", *Reject._fields])
        columns = rows.to_pydict().values()
        return [Reject(*row) for stage, *row in zip(*columns, strict=True) if stage == "ingest"]

    def write(self, table: Table, rows: Sequence[Any]) -> None:
        """Replace the data set's part of `table` with `rows`, which are named tuples with its columns."""
        self._replace(table, rows, _digest(rows))

    def write_photos(self, photos: Sequence[Photo]) -> None:
        # A photo that was moved or touched gets a new row, but the digest, and so later stages, stay valid.
        digest = _digest((each.photo_id, each.content_hash) for each in photos)
        self._replace(PHOTOS, photos, digest, **{_STAMPS: list(_stamp_groups(photos))})

    def write_rejects(self, rejects: Sequence[Reject]) -> dict[str, int]:
        """Replace the rejects of the ingest stage, and return their number by reason."""
        # Later stages write this part too, so its record may be theirs: compare the rows themselves.
        part, digest = Part(REJECTS, self.dataset), _digest(rejects)
        if not self.tables.record(part) or _digest(self.known_rejects()) != digest:
            rows = _arrow(part, rejects, stage="ingest")
            self.tables.write(part, rows, Record(digest=digest, settings=self.settings), stage="ingest")
            self.changed = True
        return dict(Counter(reject.reason for reject in rejects).most_common())

    def _replace(self, table: Table, rows: Sequence[Any], digest: str, **settings: Any) -> None:
        part = Part(table, self.dataset)
        before, record = self.tables.record(part), Record(digest=digest, settings=self.settings | settings)
        if before != record:
            self.tables.write(part, _arrow(part, rows), record)
        self.changed |= before is None or before.digest != digest


def _stamp_groups(photos: Sequence[Photo]) -> dict[str, list[Photo]]:
    """Divide the photos, in order of id, into groups, each keyed by a hash of its files' URIs and stamps.

    A commit records these hashes, so their number is bounded. If one file changes, its whole group is read
    again.
    """
    ordered, size = sorted(photos), len(photos) // _MAX_STAMP_GROUPS + 1
    groups = (ordered[start : start + size] for start in range(0, len(ordered), size))
    return {fingerprint([(each.uri, each.stamp) for each in group]): group for group in groups}


def _path(photo: Photo) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(urlsplit(photo.uri).path)))


def _digest(rows: Iterable[Sequence[Any]]) -> str:
    """A hash of rows that does not depend on their order."""
    total = sum(int.from_bytes(hashlib.sha256(json.dumps(row).encode()).digest()[:8]) for row in rows)
    return f"{total % 2**64:016x}"


def _arrow(part: Part, rows: Sequence[Any], **same: str) -> pa.Table:
    same = {"dataset": part.dataset, **same}
    schema = part.table.schema
    columns = {name: [same.get(name) or getattr(row, name) for row in rows] for name in schema.names}
    return pa.Table.from_pydict(columns, schema)
