"""The files that Spark and deltalake write for a table, in a folder or on an object store."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from deltalake.fs import DeltaStorageHandler
from pyarrow import fs

LOG = "_delta_log"
_KEY = re.compile(r"[0-9a-f]{16}")
# Hadoop puts a hidden `.crc` file beside each file, and deltalake's unfinished writes end in `#1`.
_DATA = re.compile(r"\.?part-\d+-[0-9a-f-]{36}[\w.-]*\.parquet(\.crc|#\d+)?")
_LOG = re.compile(r"\.*(\d{20}\.|_last_checkpoint|_commit_).*")


def checksum_path(path: str) -> str:
    """Return the path of the hidden `.crc` file that Hadoop writes beside a file."""
    file = PurePosixPath(path)
    return str(file.with_name(f".{file.name}.crc"))


class DeltaFiles:
    """Lists, reads and deletes the files of Delta tables, by paths relative to the table root.

    Symbolic links, and files that are not named as Spark or deltalake names them, are never listed.
    """

    def __init__(self, root: str) -> None:
        self._system: fs.FileSystem
        if "://" in root and not root.startswith("file:"):
            # deltalake's handler accepts the same credentials and URI schemes as its reads of the rows.
            self._folder, self._system = None, fs.PyFileSystem(DeltaStorageHandler(root))
        else:
            self._folder = Path(fs.FileSystem.from_uri(root)[1] if root.startswith("file:") else root)
            self._system = fs.SubTreeFileSystem(str(self._folder), fs.LocalFileSystem())

    def keys(self, table: str) -> list[str]:
        """The keys of a table's variants."""
        return [name for name, info in self._list(table) if not info.is_file and _KEY.fullmatch(name)]

    def data(self, table: str) -> dict[str, int]:
        """The size of each data file, whether or not any version of the table has it."""
        folders = [name for name, info in self._list(table) if not info.is_file]
        partitions = [f"{table}/{name}" for name in folders if name.startswith("dataset=")]
        return self._sizes([table, *partitions], _DATA)

    def log(self, table: str) -> dict[str, int]:
        """The size of each file of the Delta log."""
        return self._sizes([f"{table}/{LOG}"], _LOG)

    def size(self, path: str) -> int | None:
        """The size of any one file, or None if it is missing."""
        return self._system.get_file_info(path).size

    def read(self, path: str) -> bytes:
        with self._system.open_input_file(path) as file:
            return file.read()

    def delete(self, paths: Iterable[str]) -> None:
        """Delete files in the given order, and the folders that this leaves empty."""
        for path in paths:
            self._system.delete_file(path)
            if self._folder:
                with suppress(OSError):
                    for parent in Path(path).parents[:-1]:
                        (self._folder / parent).rmdir()

    def _sizes(self, folders: list[str], names: re.Pattern[str]) -> dict[str, int]:
        return {
            f"{folder}/{name}": info.size
            for folder in folders
            for name, info in self._list(folder)
            if info.is_file and names.fullmatch(name)
        }

    def _list(self, folder: str) -> Iterator[tuple[str, fs.FileInfo]]:
        if self._folder and not (self._folder / folder).is_dir():
            return
        for info in self._system.get_file_info(fs.FileSelector(folder, allow_not_found=True)):
            if not (self._folder and (self._folder / folder / info.base_name).is_symlink()):
                yield info.base_name, info
