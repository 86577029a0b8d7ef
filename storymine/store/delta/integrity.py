"""Checking that the files of a Delta table are intact, and deleting those that block a repair."""

import hashlib
import json
import math
import re
from collections import Counter
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from deltalake import DeltaTable
from deltalake.exceptions import DeltaError

from storymine.errors import DamageError, machine_error
from storymine.store.delta.files import DeltaFiles, checksum_path
from storymine.store.paths import require_table_root

_COMMIT = re.compile(r"/(\d{20})\.json$")
_AFTER_COMMIT = re.compile(r"/\.?(\d{20})\.(crc|json\.crc|checkpoint[\d.]*parquet)$")
_BROKEN_LOG = "No table metadata|is missing or unavailable|Invalid Checkpoint|Json error|Parquet error"


class TableFiles:
    def __init__(self, root: str, path: str) -> None:
        self._root, self._path, self.uri = root, path, f"{root}/{path}"
        self._files = DeltaFiles(root)

    def damaged(self, fault: str) -> DamageError:
        return DamageError(
            f"The table {self.uri} is damaged: {fault}.",
            "The next `storymine run` that needs the table makes it again. If none does, delete its folder.",
        )

    def open(self, version: int | None = None, shared: bool = False) -> DeltaTable | None:
        """Open the table, or return None if nothing was written yet. A damaged log raises `DamageError`.

        A `shared` table is only to be read: every caller gets the same one while the log stays the same.
        """
        if "://" not in self.uri and not Path(self.uri).is_dir():
            return None
        require_table_root(self._root)
        digest = self._check_log()
        try:
            return _shared_table(self.uri, version, digest) if shared else _table(self.uri, version)
        except DeltaError as error:
            if machine_error(error) or not re.search(_BROKEN_LOG, str(error)):
                raise
            raise self.damaged(f"its log cannot be read ({first_line(error)})") from None

    def lost(self, table: DeltaTable, dataset: str) -> dict[str, dict[str, Any]]:
        """Return the add actions, by path, of missing or truncated data files.

        A `dataset` of "" means all.
        """
        listed = self._files.data(self._path)
        actions = pa.table(table.get_add_actions(flatten=True))
        columns = {"path", "size_bytes", "partition.dataset"}.intersection(actions.column_names)
        lost = {}
        for action in actions.select(list(columns)).to_pylist():
            if not dataset or action.get("partition.dataset", dataset) == dataset:
                path = f"{self._path}/{unquote(action['path'])}"
                # The listing leaves out symbolic links, and files that other tools named.
                if (listed.get(path) or self._files.size(path)) != action["size_bytes"]:
                    lost[unquote(action["path"])] = action
        return lost

    def drop_cut_checksums(self) -> None:
        """Delete truncated Hadoop checksum files, for which Spark would refuse an intact file.

        A complete checksum file has a header of 8 bytes, and 4 bytes for each 512 of its file.
        """
        sizes = self._files.data(self._path) | self._files.log(self._path)
        expected = {checksum_path(path): 8 + 4 * math.ceil(size / 512) for path, size in sizes.items()}
        self._files.delete(path for path, size in sizes.items() if size < expected.get(path, 0))

    def drop_checkpoints(self) -> None:
        """Delete the log's checkpoints, which only repeat what its commits say."""
        self._files.delete(path for path in self._files.log(self._path) if "checkpoint" in Path(path).name)

    def drop_log(self) -> None:
        """Delete the log.

        The data files stay until `clean`, as they may be the last copy of a lost source.
        """
        self._files.delete(sorted(self._files.log(self._path)))

    def _check_log(self) -> bytes:
        """Detect truncated or missing commits, which deltalake would read as fewer rows. Returns a hash."""
        log = self._files.log(self._path)
        digest = hashlib.sha256(repr(log).encode())
        commits = {int(found[1]): path for path in log if (found := _COMMIT.search(path))}
        for path in commits.values():
            digest.update(commit := self._files.read(path))
            if not _is_whole(commit):
                raise self.damaged(f"the commit {PurePosixPath(path).name} of its log is cut short")
        newest = max((int(found[1]) for path in log if (found := _AFTER_COMMIT.search(path))), default=-1)
        if newest > max(commits, default=-1):
            raise self.damaged(f"the commit {newest:020}.json of its log is missing")
        return digest.digest()


def _table(uri: str, version: int | None) -> DeltaTable | None:
    return DeltaTable(uri, version=version) if DeltaTable.is_deltatable(uri) else None


@lru_cache(maxsize=32)
def _shared_table(uri: str, version: int | None, log_digest: bytes) -> DeltaTable | None:
    """Planning a run asks about each table some ten times."""
    return _table(uri, version)


def first_line(error: BaseException) -> str:
    """Return the first line of an error's message. deltalake's messages end in a Rust backtrace."""
    return str(error).partition("\n")[0].strip().rstrip(".")


def _is_whole(commit: bytes) -> bool:
    """Whether a commit has as many actions as its first line, the `commitInfo`, says that it wrote."""
    try:
        actions = [json.loads(line) for line in commit.splitlines()]
    except ValueError:
        return False
    if not actions or actions[0].get("commitInfo", {}).get("operation") != "WRITE":
        return bool(actions)
    counts = Counter(kind for action in actions for kind in action)
    statistics = [json.loads(each["add"].get("stats") or "{}") for each in actions if "add" in each]
    held = {
        # The metrics that deltalake writes.
        "num_added_files": counts["add"],
        "num_removed_files": counts["remove"],
        # Spark's metrics. Its count of added files is unusable: it includes empty files that are not logged.
        "numOutputRows": sum(each.get("numRecords", math.inf) for each in statistics),
        "numRemovedFiles": counts["remove"],
    }
    metrics = actions[0]["commitInfo"].get("operationMetrics", {})
    return all(count >= int(metrics.get(name, 0)) for name, count in held.items())
