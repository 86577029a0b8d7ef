"""Putting a report in the workspace and in MLflow."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from storymine.errors import InputError
from storymine.reports.document import Document
from storymine.reports.files import replace_report, report_files
from storymine.store.registry import Registry, Run
from storymine.store.workspace import Workspace


@dataclass(frozen=True)
class Published:
    folder: Path
    run_id: str


def publish(
    workspace: Workspace,
    name: str,
    document: Document,
    parameters: Mapping[str, object] | None = None,
    folder: Path | None = None,
    run: Run | None = None,
    figures: Mapping[str, object] | None = None,
) -> Published:
    """Write every format to `folder`, by default a new one in the workspace, and log them to a run.

    Without `run`, a new one gets the name and the parameters. `figures` become `report.json`.
    """
    run = run or Registry(workspace).new_run(name, parameters or {})
    folder = folder or workspace.reports / f"{name}-{datetime.now():%Y%m%d-%H%M%S}-{run.id[:4]}"
    # Written apart first, so that nothing else in a user's folder is uploaded.
    with run.running(), TemporaryDirectory() as scratch:
        files = report_files(document) | (
            {"report.json": json.dumps(figures, indent=1).encode()} if figures else {}
        )
        for name, contents in files.items():
            Path(scratch, name).write_bytes(contents)
        run.log_folder(Path(scratch), "report")
        try:
            replace_report(files, folder)
        except InputError as error:
            raise InputError(f"{error} The report is in MLflow's run {run.id}.") from None
    return Published(folder, run.id)
