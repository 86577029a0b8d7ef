"""Delta tables through `deltalake`, without a JVM."""

import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from deltalake import CommitProperties, DeltaTable, write_deltalake
from deltalake.transaction import RemoveAction

from storymine.errors import DamageError, InputError, machine_error
from storymine.schemas import Table
from storymine.store.delta.integrity import TableFiles, first_line
from storymine.store.files import require_known_format
from storymine.store.lineage import LINEAGE_VERSION, Lineage, Record, Snapshot
from storymine.store.paths import require_table_root

_FORMAT_VERSION = "storymine.formatVersion"
# Runs name the versions that they read, so time travel must outlive Delta's 7 and 30 days.
_RETENTION = {
    "delta.deletedFileRetentionDuration": "interval 3650 days",
    "delta.logRetentionDuration": "interval 3650 days",
}


@dataclass(frozen=True)
class Part:
    """One data set's rows in one variant of a table: the unit that stages read and write."""

    table: Table
    dataset: str = ""
    """Empty for all data sets, and for tables that have no such column."""
    key: str = ""
    """Hash of the settings behind a derived table. Empty for source tables."""

    @property
    def path(self) -> str:
        return f"{self.table.name}/{self.key}" if self.key else self.table.name

    def predicate(self, **equal: str) -> str | None:
        """SQL that selects the part's rows, or those of them whose columns have the given values."""
        if self.dataset:
            equal = {"dataset": self.dataset, **equal}
        quoted = {column: value.replace("'", "''") for column, value in equal.items()}
        return " AND ".join(f"{column} = '{value}'" for column, value in quoted.items()) or None


class Tables:
    """The tables under one root, a folder or a URI."""

    def __init__(self, root: str) -> None:
        self.root = root.rstrip("/")

    def uri(self, part: Part) -> str:
        return f"{self.root}/{part.path}"

    def open(self, part: Part, version: int | None = None, shared: bool = False) -> DeltaTable | None:
        """Open the table that holds `part`, or return None if nothing was written yet.

        Its log must be intact. A `shared` table must not be written to or updated.
        """
        if (table := self._files(part).open(version, shared)) is None:
            return None
        stored = int(table.metadata().configuration.get(_FORMAT_VERSION, 0))
        require_known_format(self.uri(part), stored, part.table.version)
        if not stored:
            raise InputError(f"{self.uri(part)} is a Delta table that storymine did not write.")
        return table

    def create(self, part: Part) -> DeltaTable:
        """Open the table, making or repairing it first. Spark writes only into tables made here."""
        require_table_root(self.root)
        self.repair(part)
        return self.open(part) or DeltaTable.create(
            self.uri(part),
            part.table.schema,
            partition_by=["dataset"] if part.table.by_dataset else None,
            configuration={_FORMAT_VERSION: str(part.table.version), **_RETENTION},
            raise_if_key_not_exists=False,
        )

    def mark_current(self, part: Part) -> None:
        """Record that a table of an older format has been rewritten in today's."""
        table, version = self.create(part), str(part.table.version)
        if table.metadata().configuration[_FORMAT_VERSION] != version:
            table.alter.set_table_properties({_FORMAT_VERSION: version}, raise_if_not_exists=False)

    def batches(
        self, part: Part, columns: Sequence[str] | None = None, version: int | None = None
    ) -> Iterator[pa.RecordBatch]:
        """Stream a part's rows, in no set order. A part that was never written has none."""
        schema = _projected(part, columns)
        if (table := self._open_checked(part, version)) is None:
            return
        try:
            for batch in pa.RecordBatchReader.from_stream(table.scan(schema.names, part.predicate())):
                yield batch.cast(schema)
        except pa.ArrowException as error:
            if "Parquet error" not in str(error) or machine_error(error):
                raise
            raise DamageError(
                f"The table {self.uri(part)} is damaged: {first_line(error)}.",
                "Delete its folder, and the next `storymine run` makes it again.",
            ) from None

    def read(self, part: Part, columns: Sequence[str] | None = None, version: int | None = None) -> pa.Table:
        return pa.Table.from_batches(self.batches(part, columns, version), _projected(part, columns))

    def first(self, part: Part, columns: Sequence[str], version: int | None = None) -> dict[str, Any] | None:
        """Return any one row, or None if there is none. It serves columns that are constant within a part."""
        batch = next((batch for batch in self.batches(part, columns, version) if len(batch)), None)
        return batch.slice(0, 1).to_pylist()[0] if batch else None

    def count(self, part: Part) -> int:
        return sum(len(batch) for batch in self.batches(part, part.table.schema.names[1:2]))

    def write(self, part: Part, rows: pa.Table | pa.RecordBatchReader, record: Record, **equal: str) -> None:
        """Replace a part, or its rows whose columns have the values `equal`, in one commit.

        deltalake consumes a `RecordBatchReader` inside its own runtime, so the reader must not read a table.
        """
        write_deltalake(
            self.create(part),
            rows,
            mode="overwrite",
            predicate=part.predicate(**equal),
            commit_properties=with_lineage(self.note(part, record)),
        )

    def note(self, part: Part, record: Record) -> str:
        """The `userMetadata` for a commit that writes `part`."""
        return Lineage(parts=_lineage(self.open(part)).parts | {part.dataset: record}).model_dump_json()

    def record(self, part: Part) -> Record | None:
        """Return the record of how the part was made. A damaged part has none, so its stage is stale."""
        return self._recorded(part)[1]

    def snapshot(self, part: Part) -> Snapshot | None:
        """Return the part's current version and digest, or None unless it is completely written."""
        table, record = self._recorded(part)
        if table is None or record is None or record.digest is None:
            return None
        return Snapshot(path=part.path, dataset=part.dataset, version=table.version(), digest=record.digest)

    def damage(self, part: Part) -> str | None:
        """What is wrong with the part's files or with its table's log, if anything."""
        try:
            self._open_checked(part)
        except DamageError as error:
            return error.fault
        return None

    def repair(self, part: Part) -> None:
        """Make a damaged part readable and writable again, and mark it as unfinished if it has lost rows.

        The rows of intact files are kept, so that the per-photo jobs can resume from them. If the log is
        broken, the whole table is lost. The caller holds the workspace's lock.
        """
        files = self._files(part)
        files.drop_cut_checksums()
        if not self._has_intact_log(part):
            files.drop_checkpoints()
        if not self._has_intact_log(part):
            files.drop_log()
        table = self.open(part)
        if table is None or not (lost := files.lost(table, part.dataset)):
            return
        records = _lineage(table).parts
        for dataset in {action.get("partition.dataset", part.dataset) for action in lost.values()}:
            if (record := records.pop(dataset, None)) and record.inputs:
                records[dataset] = record.model_copy(update={"digest": None})
        table.create_write_transaction(
            [RemoveAction(path, True, int(time.time() * 1000)) for path in lost],
            "append",
            table.schema(),
            table.metadata().partition_columns,
            commit_properties=with_lineage(Lineage(parts=records).model_dump_json()),
        )

    def _files(self, part: Part) -> TableFiles:
        return TableFiles(self.root, part.path)

    def _has_intact_log(self, part: Part) -> bool:
        try:
            self.open(part)
        except DamageError:
            return False
        return True

    def _open_checked(self, part: Part, version: int | None = None) -> DeltaTable | None:
        """Open the table, and raise `DamageError` if a data file of the part is missing or truncated."""
        table = self.open(part, version, shared=True)
        if table and (lost := self._files(part).lost(table, part.dataset)):
            more = f", and {len(lost) - 1:,} more" if len(lost) > 1 else ""
            raise self._files(part).damaged(f"{min(lost)} is missing or cut short{more}")
        return table

    def _recorded(self, part: Part) -> tuple[DeltaTable | None, Record | None]:
        try:
            table = self._open_checked(part)
        except DamageError:
            return None, None
        return table, _lineage(table).parts.get(part.dataset)


def with_lineage(note: str) -> CommitProperties:
    """Return the properties of a commit that records `note`, the JSON of a `Lineage`."""
    return CommitProperties(custom_metadata={"userMetadata": note})


def _projected(part: Part, columns: Sequence[str] | None) -> pa.Schema:
    schema = part.table.schema
    return pa.schema(schema.field(name) for name in columns or schema.names)


def _lineage(table: DeltaTable | None) -> Lineage:
    # Users may OPTIMIZE or VACUUM a table, so the newest commit need not be ours.
    for commit in table.history() if table else ():
        if "storymine_lineage" in (note := commit.get("userMetadata") or ""):
            stored = json.loads(note)
            require_known_format("A table's lineage", stored["storymine_lineage"], LINEAGE_VERSION)
            return Lineage.model_validate(stored)
    return Lineage()
