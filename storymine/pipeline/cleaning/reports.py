"""Deleting reports, pages and MLflow tags that quote removed rows. They have no lineage, so are searched."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from storymine.pipeline.cleaning.deletion import Deletion, deleting, named
from storymine.pipeline.cleaning.quotations import Quotations
from storymine.pipeline.cleaning.runs import TrackedRun
from storymine.readers.ratings import read_key
from storymine.store.files import write_atomically
from storymine.store.workspace import Workspace

_WHAT = "report that quotes removed rows"
_TEXTS = (".html", ".md", ".csv", ".json", ".tex")
_REMOVED = "(removed)"


def deleting_reports(
    workspace: Workspace, runs: Sequence[TrackedRun], removed: Quotations
) -> Iterator[Deletion]:
    """Yield deletions of reports of `compare` and `study`. Those of sweeps and ratings quote no text."""
    logged = {run: run.artifacts.sizes("report") for run in runs if run.name.startswith(("compare", "study"))}
    for folder in named(workspace.reports, r"(compare|study-.+)-\d{8}-\d{6}-[0-9a-f]{4}"):
        # The user may have put files of their own beside the report's.
        of_folder = (paths for run, paths in logged.items() if folder.name[-4:] == run.id[:4])
        ours = {Path(path).name for paths in of_folder for path in paths}
        files = named(folder, r"\.report-files|report\.(html|md|json|tex)")
        files = [path for path in named(folder, ".+") if path.name in ours and path not in files] + files
        if any(removed.are_in(_text(path)) for path in files if path.suffix in _TEXTS):
            yield from deleting(_WHAT, folder, files)
    for run, paths in logged.items():
        if any(removed.are_in(run.artifacts.text(path)) for path in paths if path.endswith(_TEXTS)):
            yield from run.artifacts.deleting(_WHAT, "report")


def deleting_rule_pages(workspace: Workspace) -> Iterator[Deletion]:
    """Yield the deletion of all rule pages: they embed photos, and `rules explain` can make them again."""
    pages = named(workspace.reports, r"rules-\w*\.html")
    ours = [path for path in pages if "<title>Rules for “" in _text(path)]
    return deleting("rule pages", workspace.reports, ours)


def deleting_rated_sequences(workspace: Workspace, removed: Quotations) -> Iterator[Deletion]:
    """Yield deletions for rating pages. A key only loses its removed ids, so late answers can be imported."""
    for path in named(workspace.folder / "rating_keys", r"[0-9a-f]{12}\.json"):
        key = read_key(path)
        placements = [
            each.model_copy(update={"sequence": _REMOVED}) if removed.are_in(each.sequence) else each
            for each in key.placements
        ]
        pages = named(workspace.reports, rf"rating-{path.stem}\.html")
        if placements != key.placements or any(removed.are_in(_text(page)) for page in pages):
            yield from deleting("rating page that shows removed rows", workspace.reports, pages)
        if placements != key.placements:
            contents = key.model_copy(update={"placements": placements}).model_dump_json(indent=1).encode()
            yield Deletion("ids in a rating key", str(path), 0, partial(write_atomically, path, contents))


def deleting_notes(
    workspace: Workspace, runs: Sequence[TrackedRun], removed: Quotations
) -> Iterator[Deletion]:
    """Yield deletions for the tags that quote data: photos in two splits, and the output of `mlflow run`."""
    for run in runs:
        quotes = run.registry.server and removed.are_in(run.tags.get("overlap", ""))
        if quotes and run.registry.catalogue.has_run(run.id):
            delete_tag = partial(run.registry.lookup, "delete_tag", run.id, "overlap")
            yield Deletion("tag that quotes removed rows", f"runs:/{run.id}", 0, delete_tag)
    database = workspace.folder / "mlflow" / "mlflow.db"
    if not database.exists():
        return
    with closing(sqlite3.connect(database, timeout=30)) as store:
        query = "SELECT run_uuid, key, value FROM tags WHERE key IN ('overlap', 'mlflow.note.content')"
        tags = [(run, key) for run, key, value in store.execute(query) if removed.are_in(value or "")]

    def delete() -> None:
        # MLflow's client cannot delete a deleted run's tags, and SQLite keeps deleted text in free pages.
        with closing(sqlite3.connect(database, timeout=30)) as store:
            with store:
                store.executemany("DELETE FROM tags WHERE run_uuid = ? AND key = ?", tags)
            store.execute("VACUUM")

    yield Deletion("free pages, and tags that quote removed rows", str(database), 0, delete)


def _text(path: Path) -> str:
    return path.read_text("utf-8", "replace")
