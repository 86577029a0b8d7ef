"""A workspace's own MLflow database, which must survive a kill during its creation, and being moved."""

import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urlparse

from filelock import FileLock

from storymine.errors import DamageError

# MLflow records where artifacts are as absolute URIs, and has no call that changes them.
_LOCATIONS = [
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
]


def create_database(database: Path) -> None:
    """Create the database atomically. MLflow builds it in many commits, and cannot open a partial one."""
    from mlflow import MlflowClient

    database.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(database.with_name(".lock")), TemporaryDirectory(dir=database.parent, prefix=".") as folder:
        if not database.exists():
            MlflowClient(f"sqlite:///{folder}/{database.name}")
            Path(folder, database.name).replace(database)


def sqlite_file(uri: str) -> Path | None:
    """The file that an SQLite URI names, however the URI spells it."""
    if not uri.startswith("sqlite"):
        return None
    from sqlalchemy import make_url

    return Path(make_url(uri).database or "").resolve()


def require_whole_database(database: Path) -> None:
    """Refuse a damaged database.

    MLflow would retry it for minutes, or take an emptied one for a new store.
    """
    with closing(sqlite3.connect(database, timeout=30)) as store:
        try:
            (verdict,) = store.execute("PRAGMA quick_check(1)").fetchone()
            (page_size,) = store.execute("PRAGMA page_size").fetchone()
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise
            verdict, page_size = str(error), 1
    if verdict != "ok" or (size := database.stat().st_size) % page_size or not size:
        raise DamageError(
            f"MLflow's database {database} is damaged or cut short.",
            "Restore it from a backup, or delete it: the list of runs is then lost, and `storymine run` "
            "registers its models again from their checkpoints.",
        )


def follow_move(database: Path, experiment: str, artifacts: Path) -> None:
    """Point the experiment at `artifacts`, if the workspace was moved or copied since it was last used."""
    with closing(sqlite3.connect(database, timeout=30)) as store, store:
        query = "SELECT artifact_location FROM experiments WHERE name = ?"
        found = store.execute(query, [experiment]).fetchone()
        if not found or found[0] == artifacts.as_uri():
            return
        # A recorded location with no database beside it was chosen on purpose, and is left as it is.
        if artifacts.is_dir() or (Path(unquote(urlparse(found[0]).path)).parent / database.name).exists():
            for table, column in _LOCATIONS:
                store.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE instr({column}, :old) = 1",
                    {"old": found[0], "new": artifacts.as_uri()},
                )
