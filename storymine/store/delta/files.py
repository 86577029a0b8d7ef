"""The files that Spark and deltalake write for a table, in a folder or on an object store."""

import os
import re
from collections.abc import Iterable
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
        return [name for name, size in self._list(table) if size is None and _KEY.fullmatch(name)]

    def data(self, table: str) -> dict[str, int]:
        """The size of each data file, whether or not any version of the table has it."""
        folders = [name for name, size in self._list(table) if size is None]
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
            f"{folder}/{name}": size
            for folder in folders
            for name, size in self._list(folder)
            if size is not None and names.fullmatch(name)
        }

    def _list(self, folder: str) -> list[tuple[str, int | None]]:
        """The name and size of each entry. A folder has no size."""
        if self._folder is None:
            infos = self._system.get_file_info(fs.FileSelector(folder, allow_not_found=True))
            return [(info.base_name, info.size if info.is_file else None) for info in infos]
        listed: list[tuple[str, int | None]] = []
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(self._folder / folder) as entries:
            for entry in (each for each in entries if not each.is_symlink()):
                with suppress(FileNotFoundError):  # a writer's temporary file
                    listed.append((entry.name, entry.stat().st_size if entry.is_file() else None))
        return listed
