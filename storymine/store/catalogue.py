"""The few questions that every command asks MLflow: about the experiment, a run, and a model's versions.

Importing MLflow takes longer than all the rest of `status`, so a workspace's own database is read directly.
"""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from storymine.errors import InputError


class Experiment(NamedTuple):
    experiment_id: str
    lifecycle_stage: str


class ModelVersion(NamedTuple):
    run_id: str
    tags: dict[str, str]
    location: str
    """The URI of its files."""


class Catalogue(Protocol):
    def experiment(self, name: str) -> Experiment | None:
        """The experiment of that name, even if it was deleted."""

    def has_run(self, run_id: str) -> bool:
        """Whether the run exists and was not deleted."""

    def versions(self, model: str) -> dict[int, ModelVersion]:
        """The registered model's versions by number, without the deleted ones."""

    def aliases(self, model: str) -> dict[str, int]:
        """The number of the version that each alias names."""


def every_result(search: Callable[[str | None], Any]) -> Iterator[Any]:
    """Yield the results on all pages of an MLflow search, which takes a page's token."""
    page = search(None)
    while page:
        yield from page
        page = page.token and search(page.token)


class ClientCatalogue:
    """Asks MLflow's client. `lookup` calls one of its methods, and gives None for what does not exist."""

    def __init__(self, lookup: Callable[..., Any]) -> None:
        self._lookup = lookup

    def experiment(self, name: str) -> Experiment | None:
        found = self._lookup("get_experiment_by_name", name)
        return found and Experiment(found.experiment_id, found.lifecycle_stage)

    def has_run(self, run_id: str) -> bool:
        found = self._lookup("get_run", run_id)
        return bool(found and found.info.lifecycle_stage == "active")

    def versions(self, model: str) -> dict[int, ModelVersion]:
        found = every_result(partial(self._lookup, "search_model_versions", f"name = '{model}'", 1000, None))
        return {int(each.version): ModelVersion(each.run_id, each.tags, each.source) for each in found}

    def aliases(self, model: str) -> dict[str, int]:
        found = self._lookup("get_registered_model", model)
        return {alias: int(number) for alias, number in found.aliases.items()} if found else {}


class DatabaseCatalogue:
    """Reads the tables of MLflow's SQLite store."""

    def __init__(self, database: Path) -> None:
        self._database = database

    def experiment(self, name: str) -> Experiment | None:
        rows = self._rows("SELECT experiment_id, lifecycle_stage FROM experiments WHERE name = ?", name)
        return Experiment(str(rows[0][0]), rows[0][1]) if rows else None

    def has_run(self, run_id: str) -> bool:
        return bool(
            self._rows("SELECT 1 FROM runs WHERE run_uuid = ? AND lifecycle_stage = 'active'", run_id)
        )

    def versions(self, model: str) -> dict[int, ModelVersion]:
        query = """
            SELECT version, run_id, coalesce(storage_location, source), key, value
            FROM model_versions LEFT JOIN model_version_tags USING (name, version)
            WHERE name = ? AND current_stage != 'Deleted_Internal'
        """
        found: dict[int, ModelVersion] = {}
        for number, run_id, location, tag, value in self._rows(query, model):
            version = found.setdefault(number, ModelVersion(run_id, {}, location))
            if tag is not None:
                version.tags[tag] = value
        return found

    def aliases(self, model: str) -> dict[str, int]:
        return dict(self._rows("SELECT alias, version FROM registered_model_aliases WHERE name = ?", model))

    def _rows(self, query: str, parameter: str) -> list[Any]:
        if not self._database.exists():
            return []
        try:
            with closing(sqlite3.connect(self._database, timeout=30)) as store:
                return store.execute(query, [parameter]).fetchall()
        except sqlite3.OperationalError as error:
            raise InputError(f"MLflow's database {self._database} cannot be used: {error}.") from None
