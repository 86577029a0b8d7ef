"""One Delta table's versions, and the commits and file deletions that remove rows from it permanently."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from urllib.parse import unquote

import pyarrow as pa
from deltalake import CommitProperties, DeltaTable, write_deltalake
from deltalake.exceptions import DeltaError

from storymine.schemas import TABLES
from storymine.store.delta.files import DeltaFiles, checksum_path
from storymine.store.lineage import Lineage, Record, Snapshot
from storymine.store.tables import Part, Tables, with_lineage

_TOMBSTONE_RETENTION, _LOG_RETENTION = "delta.deletedFileRetentionDuration", "delta.logRetentionDuration"
_NO_RETENTION = "interval 0 seconds"


class History:
    """A source table, or one variant of a derived table. One that was damaged may have files but no log."""

    def __init__(self, tables: Tables, files: DeltaFiles, variant: Part) -> None:
        self.variant, self.path, self.uri = variant, variant.path, tables.uri(variant)
        self._tables, self._files = tables, files
        tables.record(variant)  # refuses a newer format
        table = tables.open(variant)
        self.exists = table is not None
        commits = list(table.history()) if table else []
        self.written = commits[0]["timestamp"] if commits else 0
        """The time of the newest commit, in milliseconds."""
        self.lineages = {
            commit["version"]: Lineage.model_validate_json(commit["userMetadata"]).parts
            for commit in reversed(commits)
            if "storymine_lineage" in (commit.get("userMetadata") or "")
        }
        """Each data set's record at each version that storymine wrote, the oldest first."""
        self.records = dict(self.lineages[max(self.lineages)]) if self.lineages else {}
        """Each data set's current record."""
        partitions = {PurePosixPath(path).parent.name.partition("=")[2] for path in self._files_at(None)}
        self.datasets = sorted(self.records.keys() | partitions)
        """The data sets with a record or with rows. A repaired table may have rows without a record."""

    @property
    def is_ingested(self) -> bool:
        """Whether its rows may be from a user's files. Imported vectors and rules have keys too."""
        records = (record for parts in self.lineages.values() for record in parts.values())
        return not (self.variant.key and self.exists) or any(not record.inputs for record in records)

    def part(self, dataset: str) -> Part:
        return Part(self.variant.table, dataset, self.variant.key)

    def drop(self, dataset: str) -> None:
        """Commit a version without the data set's rows and record."""
        self.records.pop(dataset, None)
        write_deltalake(
            self._table(),
            self.variant.table.schema.empty_table(),
            mode="overwrite",
            predicate=self.part(dataset).predicate(),
            commit_properties=self._commit_properties(),
        )

    def delete_rows(self, dataset: str, rows: pa.Table, record: Record | None) -> None:
        """Commit a version without the data set's rows that agree with one of `rows` in all its columns."""
        if record:
            self.records[dataset] = record
        rows = rows.append_column("dataset", pa.repeat(dataset, len(rows)))
        same = " AND ".join(f"kept.`{name}` = gone.`{name}`" for name in rows.column_names)
        self._table().merge(
            rows, same, source_alias="gone", target_alias="kept", commit_properties=self._commit_properties()
        ).when_matched_delete().execute()

    def unread_files(self, versions: Iterable[int] = (), dropped: Iterable[str] = ()) -> dict[str, int]:
        """The sizes of the data files that are in none of `versions`, nor in the present version.

        The present version counts without the data sets in `dropped`.
        """
        partitions = tuple(f"{self.path}/dataset={dataset}/" for dataset in dropped)
        read = {path for path in self._files_at(None) if not path.startswith(partitions)}
        for version in set(versions):
            with suppress(DeltaError):  # an earlier cleaning dropped that version
                read |= self._files_at(version)
        read |= set(map(checksum_path, read))
        return {path: size for path, size in self._files.data(self.path).items() if path not in read}

    def delete_unread_files(self, versions: Iterable[int] = ()) -> None:
        self._files.delete(self.unread_files(versions))

    def size(self) -> int:
        return sum(self._files.data(self.path).values()) + self.log_size()

    def log_size(self) -> int:
        return sum(self._files.log(self.path).values())

    def delete(self) -> None:
        """Delete a derived table. The log goes last, newest file first, so that a kill leaves it readable."""
        self._files.delete(self._files.data(self.path))
        log = self._files.log(self.path)
        self._files.delete(sorted(log, key=lambda path: (-_version(path), path.endswith(".json"))))

    def has_old_rows(self) -> bool:
        """Whether the log still mentions deleted rows.

        Its column statistics can hold their ids and sentences.
        """
        commits = (path for path in self._files.log(self.path) if re.search(r"/\d{20}\.json$", path))
        return any(parts.keys() - self.records.keys() for parts in self.lineages.values()) or any(
            "remove" in json.loads(line) for path in commits for line in self._files.read(path).splitlines()
        )

    def checkpoint(self) -> int:
        """Commit a version that can be read without any earlier one, and give its number.

        A checkpoint repeats the tombstones of deleted files, with their statistics, unless they have expired.
        """
        self._set_tombstone_retention(_NO_RETENTION)
        # deltalake rewrites `_last_checkpoint`, which Hadoop would check against the old checksum.
        self._files.delete(p for p in self._files.log(self.path) if p.endswith("/._last_checkpoint.crc"))
        table = self._table()
        table.create_checkpoint()
        return table.version()

    def settle(self, first_versions: Mapping[str, int]) -> None:
        """Restore the retention that `checkpoint` changed, and point records at versions that remain."""
        records = {
            dataset: record.model_copy(update={"inputs": [moved(s, first_versions) for s in record.inputs]})
            for dataset, record in self.records.items()
        }
        properties = self._table().metadata().configuration
        if records != self.records or properties[_TOMBSTONE_RETENTION] == _NO_RETENTION:
            self.records = records
            self._set_tombstone_retention(properties[_LOG_RETENTION])

    def delete_log_before(self, version: int) -> None:
        """Delete the log before `version`.

        Commits go last, oldest first, so `has_old_rows` is true until the end.
        """
        old = [
            path
            for path in self._files.log(self.path)
            if _version(path) < version or re.search(r"(\.tmp(\.crc)?|#\d+)$", path)
        ]
        self._files.delete(sorted(old, key=lambda path: (path.endswith(".json"), path)))

    def _files_at(self, version: int | None) -> set[str]:
        if not self.exists:
            return set()
        paths = DeltaTable(self.uri, version=version).get_add_actions().column("path").to_pylist()
        return {f"{self.path}/{unquote(path)}" for path in paths}

    def _set_tombstone_retention(self, interval: str) -> None:
        self._table().alter.set_table_properties(
            {_TOMBSTONE_RETENTION: interval},
            raise_if_not_exists=False,
            commit_properties=self._commit_properties(),
        )

    def _table(self) -> DeltaTable:
        return DeltaTable(self.uri)

    def _commit_properties(self) -> CommitProperties:
        return with_lineage(Lineage(parts=self.records).model_dump_json())


def histories(tables: Tables) -> dict[str, History]:
    """Every table and variant under the root, by its path."""
    files = DeltaFiles(tables.root)
    variants = [Part(table, key=key) for table in TABLES.values() for key in files.keys(table.name) or [""]]
    return {each.path: History(tables, files, each) for each in variants}


def moved(snapshot: Snapshot, first_versions: Mapping[str, int]) -> Snapshot:
    """Return the snapshot, moved to its table's first remaining version if its own is being dropped."""
    version = max(snapshot.version, first_versions.get(snapshot.path, 0))
    return snapshot.model_copy(update={"version": version})


def _version(path: str) -> int:
    """Return the version that a log file belongs to. A file without a version counts as the newest."""
    number = re.match(r"\.*(\d{20})", PurePosixPath(path).name)
    return int(number[1]) if number else 10**20
