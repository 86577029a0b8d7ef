"""What each Delta commit records: the settings and input versions behind every part of the table."""

import hashlib
import json
from typing import Any

from pydantic import BaseModel

LINEAGE_VERSION = 1


def fingerprint(value: Any) -> str:
    """A short, stable hash of JSON-like data."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


class Snapshot(BaseModel, frozen=True):
    """A part of a table as it was read: enough to read it again by time travel."""

    path: str
    dataset: str
    version: int
    digest: str


class Record(BaseModel, frozen=True):
    """How one part of a table was made."""

    digest: str | None
    """Hash of the contents that later stages depend on. None while the part is only partly written."""
    settings: dict[str, Any] = {}
    inputs: list[Snapshot] = []
    code_version: int = 1
    """The version of the job's code. It rises when a correction changes what the job writes."""
    rejected: int = 0
    """The number of photos that the stage could not read, and will try again on the next run."""

    def made_from(self, inputs: list[Snapshot]) -> bool:
        """Whether the part is complete and was made from inputs with these digests, at any version."""
        return self.digest is not None and _contents(self.inputs) == _contents(inputs)


class Lineage(BaseModel, frozen=True):
    """A commit's `userMetadata`. It has every data set's record, so only the newest commit need be read."""

    storymine_lineage: int = LINEAGE_VERSION
    parts: dict[str, Record] = {}


def _contents(snapshots: list[Snapshot]) -> set[tuple[str, str, str]]:
    return {(snapshot.path, snapshot.dataset, snapshot.digest) for snapshot in snapshots}
