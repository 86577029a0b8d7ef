"""`storymine clean`: deciding what to delete, and deleting it in an order that is safe to interrupt."""

import json
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from storymine.errors import InputError
from storymine.pipeline.cleaning import reports, runs, tables
from storymine.pipeline.cleaning.current import SETTINGS_FILE, current_parts, interrupted
from storymine.pipeline.cleaning.deletion import Deletion, deleting, named
from storymine.pipeline.cleaning.extracted import deleting_extracted_photos
from storymine.pipeline.cleaning.provenance import Provenance
from storymine.pipeline.cleaning.quotations import Quotations
from storymine.pipeline.cleaning.trainings import training_folders
from storymine.schemas import PHOTOS
from storymine.store.delta.history import moved
from storymine.store.lineage import Snapshot
from storymine.store.tables import Part
from storymine.store.workspace import Workspace

_LOG_FILE = rf"\d{{8}}-\d{{6}}-(spark|train|pretrain|relations)\.log|\.?{SETTINGS_FILE}(\.partial)?"


def clean(workspace: Workspace, history: bool, dry_run: bool) -> dict[str, Any]:
    """Clean the workspace, and return the document that `clean --json` prints."""
    require_workspace(workspace)
    with workspace.claimed(), workspace.locked():
        cleaning = _Cleaning(workspace, history)
        # Tables go last: after an interruption, their old versions still show which rows were removed.
        file_deletions, table_deletions = list(cleaning.file_deletions()), list(cleaning.table_deletions())
        deletions = file_deletions + table_deletions
        result = {
            "dry_run": dry_run,
            "deleted": [{"what": each.what, "path": each.path, "bytes": each.size} for each in deletions],
            "bytes": sum(each.size for each in deletions),
            "runs": cleaning.irreproducible_runs() if history else [],
            "models": runs.model_rows(cleaning.runs.values(), cleaning.learned) if history else [],
            "notes": cleaning.notes(),
        }
        if not dry_run:
            for deletion in file_deletions:
                deletion.apply()
            cleaning.provenance.save(with_losses=history)
            for deletion in table_deletions:
                deletion.apply()
            if history:
                tables.drop_old_versions(cleaning.remaining, cleaning.update_run_versions)
    return result


def require_workspace(workspace: Workspace) -> None:
    if not any((workspace.folder / name).exists() for name in ("workspace.json", ".command.lock", ".lock")):
        raise InputError(f"{workspace.folder} is not a storymine workspace. Name one with --workspace.")


class _Cleaning:
    def __init__(self, workspace: Workspace, history: bool) -> None:
        self._workspace, self._history = workspace, history
        self.provenance = Provenance(workspace)
        self._trainings = training_folders(workspace)
        trained = {run_id for training in self._trainings for run_id in training.run_ids}
        self.runs = runs.workspace_runs(workspace, trained)
        self._own = [run for run in self.runs.values() if runs.is_own(run, workspace, trained)]
        self._dropped, self._needed = self._unused_parts()
        if history:
            self._dropped |= tables.parts_from_removed_rows(self.provenance)
        self.remaining = [
            each for each in self.provenance.histories.values() if not tables.is_emptied(each, self._dropped)
        ]

    def file_deletions(self) -> Iterator[Deletion]:
        workspace = self._workspace
        in_use = interrupted(workspace)
        logs = [path for path in named(workspace.logs, _LOG_FILE) if path not in in_use]
        yield from deleting("logs", workspace.logs, logs)
        yield from deleting_extracted_photos(workspace)
        for training in self._trainings:
            if self._history and any(map(self._read_removed_rows, training.run_ids)):
                yield from training.deleting_all()
                continue
            if training.is_finished(self.runs):
                yield from training.deleting_resume_state()
            elif self._history and not (training.run_ids and training.run_ids <= self.runs.keys()):
                yield from training.deleting_spool()
            for path, outcome in training.outcomes.items() if self._history else ():
                if self._removed.are_in(outcome.model_dump_json(include={"examples"})):
                    yield from training.deleting_examples(path)
        if self._history:
            yield from self._run_deletions()
            yield from self._sample_deletions()
        if self._history and self._removed:
            yield from reports.deleting_reports(workspace, self._own, self._removed)
            yield from reports.deleting_rule_pages(workspace)
            yield from reports.deleting_rated_sequences(workspace, self._removed)
            yield from reports.deleting_notes(workspace, self._own, self._removed)

    def table_deletions(self) -> Iterator[Deletion]:
        for path, history in self.provenance.histories.items():
            if self._history:
                yield from tables.deleting_photo_rows(self._workspace, history, self._dropped)
                if not history.is_ingested:
                    yield from tables.deleting_parts(history, self._dropped, ())
                if history in self.remaining:
                    yield from tables.listing_old_versions(history)
            elif not history.is_ingested and not self._has_unknown_runs:
                versions = {each.version for each in self._needed if each.path == path}
                yield from tables.deleting_parts(history, self._dropped, versions)

    def irreproducible_runs(self) -> list[dict[str, Any]]:
        return [
            {"run_id": run.id, "name": run.name, "models": run.models}
            for run in self.runs.values()
            if not all(map(self._remains, run.read))
        ]

    def notes(self) -> list[str]:
        note = (
            "Some trainings were logged to another MLflow store, so the tables that they read are unknown. "
            "Their runs were not cleaned, and no table variant was deleted as unused. "
            "Clean again with that MLFLOW_TRACKING_URI."
        )
        return [note] if self._has_unknown_runs else []

    def update_run_versions(self, first_versions: Mapping[str, int]) -> None:
        """Update each run's recorded table versions, for the tables whose contents have not changed."""
        for run in self._own:
            read = [moved(each, first_versions) if self._remains(each) else each for each in run.read]
            if read != run.read:
                document = run.tables | {"read": [each.model_dump() for each in read]}
                run.artifacts.write(runs.TABLES_READ, json.dumps(document, indent=2))

    def _unused_parts(self) -> tuple[tables.Parts, set[Snapshot]]:
        if self._has_unknown_runs:
            return set(), set()
        unfinished = {i for each in self._trainings if not each.is_finished(self.runs) for i in each.run_ids}
        in_use = (run for run in self.runs.values() if run.models or run.id in unfinished)
        read = [snapshot for run in in_use for snapshot in run.read]
        kept = current_parts(self._workspace, self.provenance.histories) | set(self._shared_parts())
        return tables.unread_parts(self.provenance, kept, read)

    def _shared_parts(self) -> Iterator[tuple[str, str]]:
        """Yield the parts made from the data sets of other workspaces that share the table root."""
        ours = {"", *self._workspace.state().datasets}
        for path, history in self.provenance.histories.items():
            for dataset, record in history.records.items():
                sources = (x for x in self.provenance.sources(record.inputs) if x.dataset not in ours)
                if any(self.provenance.present_digest(each.path, each.dataset) for each in sources):
                    yield path, dataset

    def _run_deletions(self) -> Iterator[Deletion]:
        for run in self._own:
            if self._read_removed_rows(run.id):
                # A model may repeat its training text, so its stories are deleted with the references.
                yield from run.artifacts.deleting("references of a run on removed rows", "references")
                yield from run.artifacts.deleting("stories of a run on removed rows", "stories")
            if self.learned[run.id] and not run.models:
                what = "unregistered model that learned from removed rows"
                yield from run.artifacts.deleting(what, "model")
                for artifacts in run.logged_models:
                    yield from artifacts.deleting(what, None)

    def _sample_deletions(self) -> Iterator[Deletion]:
        """Yield the deletion of the built-in sample's files, unless a data set is still read from them."""
        workspace, folder = self._workspace, self._workspace.folder / "sample"
        stories = named(folder, r"stories\.jsonl")
        if not folder.is_dir() or (stories and b'"synthetic000-0"' not in stories[0].read_bytes()):
            return
        sources = [each for dataset in workspace.state().datasets.values() for _, each in dataset if each]
        photos = workspace.tables.read(Part(PHOTOS), ["uri"])["uri"].to_pylist()
        paths = [each.path for each in sources] + photos
        if all(each.kind != "sample" for each in sources) and all("/sample/" not in f"{p}/" for p in paths):
            drawings = named(folder / "photos", r"synthetic\d{3}-\d-[a-z]+\.jpg")
            yield from deleting("the built-in sample", folder, stories + drawings)

    def _read_removed_rows(self, run_id: str) -> bool:
        return run_id in self.runs and bool(self.provenance.lost_rows(self.runs[run_id].read))

    def _remains(self, snapshot: Snapshot) -> bool:
        present = self.provenance.present_digest(snapshot.path, snapshot.dataset)
        part = snapshot.path, snapshot.dataset
        return present == snapshot.digest and part not in self._dropped

    @cached_property
    def learned(self) -> dict[str, list[str]]:
        return runs.learned_from(list(self.runs.values()), self.provenance.lost_rows)

    @cached_property
    def _removed(self) -> Quotations:
        return Quotations(self.provenance.removed_values)

    @cached_property
    def _has_unknown_runs(self) -> bool:
        """Whether some training's run is in an MLflow store other than those that can be reached now."""
        identities = tuple(f"outcome-{store.identity}" for store in runs.registries(self._workspace))
        return any(
            outcome.run_id not in self.runs and not path.name.startswith(identities)
            for training in self._trainings
            for path, outcome in training.outcomes.items()
        )
