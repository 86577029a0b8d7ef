"""Which ingested rows each table and run came from, and whether those rows are still there."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from deltalake.exceptions import DeltaError
from pydantic import BaseModel

from storymine.errors import InputError
from storymine.schemas import ALBUM_PHOTOS, REJECTS, STORIES
from storymine.store.delta.history import History, histories
from storymine.store.files import read_versioned, write_atomically
from storymine.store.lineage import Snapshot
from storymine.store.workspace import Workspace

FORMAT_VERSION = 1
_CURE = (
    "Restore it from a backup, or delete it. "
    "The list of models that learned from removed rows may then be wrong."
)
# A row that only changed its split, or whose photo only moved, is still there.
_QUOTABLE = ("story_id", "album_id", "photo_id", "photo_ids", "sentences", "text")
_IDENTIFYING = (*_QUOTABLE, "content_hash", "words", "objects", "relations")


class Contents(NamedTuple):
    """The rows that a part of a table had at some time, whatever their version number."""

    path: str
    dataset: str
    digest: str

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Contents":
        return cls(snapshot.path, snapshot.dataset, snapshot.digest)


class _Ledger(BaseModel):
    """The lineage that the Delta logs held before they were cleaned. It has digests, but no row data."""

    format_version: int = FORMAT_VERSION
    inputs: list[tuple[Contents, list[Snapshot]]] = []
    successors: list[tuple[Contents, str | None]] = []


class Provenance:
    def __init__(self, workspace: Workspace) -> None:
        self._tables, self._file = workspace.tables, workspace.folder / "provenance.json"
        self._datasets = workspace.state().datasets
        self.histories = histories(self._tables)
        ledger = _Ledger(**read_versioned(self._file, FORMAT_VERSION, _CURE) if self._file.exists() else {})
        self._inputs = dict(ledger.inputs)
        self._successors = dict(ledger.successors)
        """Maps ingested contents to the digest of later contents with all their rows, or else to None.
        """
        self._versions: dict[Contents, int] = {}
        for path, history in self.histories.items():
            for version, records in history.lineages.items() if path != REJECTS.name else ():
                for dataset, record in records.items():
                    if record.digest:
                        # Equal contents may have been made twice. The newer inputs are the ones that count.
                        contents = Contents(path, dataset, record.digest)
                        self._inputs[contents], self._versions[contents] = record.inputs, version
        self._compared: dict[Contents, bool] = {}
        self._removed_values: set[str] = set()
        self._unreadable = False

    def upstream(self, snapshots: Iterable[Snapshot]) -> set[Snapshot]:
        """Return the snapshots, and every snapshot that they were made from, directly or not."""
        found, waiting = set(), list(snapshots)
        while waiting:
            if (snapshot := waiting.pop()) not in found:
                found.add(snapshot)
                waiting += self._inputs.get(Contents.of(snapshot), [])
        return found

    def sources(self, snapshots: Iterable[Snapshot]) -> set[Contents]:
        """Return the ingested contents upstream of the snapshots."""
        read = set(map(Contents.of, snapshots))
        if any(each.path == ALBUM_PHOTOS.name for each in read):
            # Pretraining reads these two only to tell which photos are held out.
            read = {each for each in read if each.path not in (ALBUM_PHOTOS.name, STORIES.name)}
        ingested = set(filter(self._is_ingested, read))
        return ingested.union(*(self.sources(self._inputs.get(each, [])) for each in read))

    def lost_rows(self, snapshots: Iterable[Snapshot]) -> list[str]:
        """List the data sets from which rows upstream of the snapshots have since been removed."""
        return sorted({each.dataset for each in self.sources(snapshots) if self._has_lost_rows(each)})

    def present_digest(self, path: str, dataset: str) -> str | None:
        record = self.histories[path].records.get(dataset) if path in self.histories else None
        return record.digest if record else None

    @cached_property
    def removed_values(self) -> set[str] | None:
        """The ids and sentences that old versions of a table hold, and its present version does not.

        None if an old version cannot be read, as after a user's own VACUUM.
        """
        for contents in filter(self._is_ingested, self._inputs):
            self._has_lost_rows(contents)
        return None if self._unreadable else self._removed_values

    def save(self, with_losses: bool) -> None:
        """Save the lineage in the ledger, before any Delta log is deleted."""
        for each in filter(self._is_ingested, self._inputs) if with_losses else ():
            if (present := self.present_digest(each.path, each.dataset)) != each.digest:
                self._successors[each] = None if self._has_lost_rows(each) else present
        ledger = _Ledger(inputs=list(self._inputs.items()), successors=list(self._successors.items()))
        write_atomically(self._file, ledger.model_dump_json().encode())

    def _is_ingested(self, contents: Contents) -> bool:
        return "/" not in contents.path or self._inputs.get(contents) == []

    def _has_lost_rows(self, contents: Contents) -> bool:
        if contents.digest == self.present_digest(contents.path, contents.dataset):
            return False
        if contents not in self._compared:
            self._compared[contents] = True  # ends a cycle of successors
            self._compared[contents] = self._compare(contents)
        return self._compared[contents]

    def _compare(self, contents: Contents) -> bool:
        history = self.histories.get(contents.path)
        if history and contents in self._versions:
            # This read is outside `suppress`, so that a damaged table raises, and is not mistaken for removed
            # rows.
            self._tables.count(history.part(contents.dataset))
            with suppress(DeltaError, OSError, InputError):
                return any(list(self._lost_by_column(history, contents)))
        if contents in self._successors:
            successor = self._successors[contents]
            return successor is None or self._has_lost_rows(contents._replace(digest=successor))
        if contents.dataset in self._datasets and not self.present_digest(contents.path, contents.dataset):
            raise InputError(
                f"The table {contents.path} has lost the rows of {contents.dataset}, which would count as "
                "removed. Ingest the data set again, or take it out with `storymine remove`."
            )
        self._unreadable = True
        return True

    def _lost_by_column(self, history: History, contents: Contents) -> Iterator[bool]:
        """Yield whether each identifying column has lost a value, and collect the removed texts.

        Whole rows cannot be compared, because a new row may shift the ids that a reader numbers by position.
        """
        part, version = history.part(contents.dataset), self._versions[contents]
        for name in (name for name in _IDENTIFYING if name in part.table.schema.names):
            before, now = (self._tables.read(part, [name], at)[name].to_pylist() for at in (version, None))
            lost = not Counter(map(repr, before)) <= Counter(map(repr, now))
            if lost and name in _QUOTABLE:
                self._removed_values |= _texts(before) - _texts(now)
            yield lost


def _texts(cells: list[str | list[str]]) -> set[str]:
    return {text for cell in cells for text in (cell if isinstance(cell, list) else [cell]) if text}
