"""A workspace folder, and the small state file that names its data sets."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import BaseModel

from storymine.errors import InputError
from storymine.store.files import read_versioned, undamaged, write_atomically
from storymine.store.paths import require_database_path, require_table_root
from storymine.store.tables import Tables

FORMAT_VERSION = 1
_ADVICE = "Restore it from a backup, or delete it and ingest each data set again. Tables and models are kept."


class Source(BaseModel, frozen=True):
    """One `KIND:PATH` that a data set is read from, with an absolute path."""

    kind: str
    path: str
    photos: str | None = None
    """A second folder to find photos in."""
    columns: dict[str, str] | None = None
    """The column that the user named for each role, with `--column ROLE=NAME`."""
    backbone: str | None = None
    """For imported vectors: the timm model that the user says made them."""
    size: int | None = None
    """For imported vectors: the side of the square that photos were resized to. None: their own size."""


class Dataset(BaseModel):
    """The sources of one data set, by what they give it."""

    stories: Source | None = None
    vectors: Source | None = None
    transactions: Source | None = None
    graphs: Source | None = None
    """Another tool's scene graphs of its photos."""
    photos: Source | None = None
    """Photos without stories, for pretraining."""
    relations: Source | None = None
    """Annotations for the relation classifier."""

    @property
    def is_text(self) -> bool:
        """Whether its stories have no photos. Their photo ids then only identify the sentences."""
        return self.stories is not None and self.stories.kind == "text"


class State(BaseModel):
    format_version: int = FORMAT_VERSION
    tables: str | None = None
    """The table root, when it is not the workspace's own `tables/`."""
    datasets: dict[str, Dataset] = {}
    last_datasets: list[str] = []
    last_keys: dict[str, str] = {}
    """The key of each derived table's last used variant. The most recently used table comes last."""
    relation_models: dict[str, str] = {}
    """For each MLflow store, the URI of the relation classifier that was trained here last."""
    last_settings: dict[str, Any] | None = None
    datasets_at_last_run: list[str] = []
    """What `last_datasets` was then. If it differs now, other data has been ingested since."""


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().resolve()
        self.checkpoints = self.folder / "checkpoints"
        self.logs = self.folder / "logs"
        self.reports = self.folder / "reports"
        self._state_file = self.folder / "workspace.json"

    @property
    def tables(self) -> Tables:
        return Tables(self.state().tables or str(self.folder / "tables"))

    def state(self) -> State:
        if not self._state_file.exists():
            return State()
        with undamaged(self._state_file, _ADVICE):
            return State.model_validate(read_versioned(self._state_file, FORMAT_VERSION, _ADVICE))

    @contextmanager
    def editing(self) -> Iterator[State]:
        """Yield the state, and save it unless the block fails."""
        state = self.state()
        yield state
        write_atomically(self._state_file, state.model_dump_json(indent=1).encode())

    def claimed(self) -> AbstractContextManager[None]:
        """Return the lock that a command holds throughout, so that no other runs between its stages."""
        return self._holding(".command.lock")

    def locked(self) -> AbstractContextManager[None]:
        """Return the lock of the process that writes.

        That may be a job without a command, or one that outlived it.
        """
        return self._holding(".lock")

    @contextmanager
    def _holding(self, name: str) -> Iterator[None]:
        """Hold a file lock in the workspace. The operating system releases it if this process dies."""
        require_table_root(self.tables.root)
        require_database_path(str(self.folder))
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            # The jobs of a killed command take a moment to notice, and to release their lock.
            held = FileLock(self.folder / name).acquire(timeout=5)
        except Timeout:
            raise InputError(f"Another storymine command is writing to {self.folder}. Wait for it.") from None
        with held:
            yield
