"""Publishing a report to a folder and to MLflow."""

import json
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from storymine.errors import InputError
from storymine.reports.document import Document
from storymine.reports.files import replace_report, report_files
from storymine.store.registry import Registry, Run
from storymine.store.workspace import Workspace


def publish(
    workspace: Workspace,
    name: str,
    document: Document,
    figures: Mapping[str, object],
    parameters: Mapping[str, object] | None = None,
    folder: Path | None = None,
    run: Run | None = None,
) -> dict[str, object]:
    """Write the report in every format to `folder`, and log the files to an MLflow run.

    The default folder is a new one in the workspace. Without `run`, a new run is made from `name` and
    `parameters`. `figures` are stored as `report.json`, and returned with the `report` folder and `run_id`.
    """
    run = run or Registry(workspace).new_run(name, parameters or {})
    folder = folder or workspace.reports / f"{name}-{datetime.now():%Y%m%d-%H%M%S}-{run.id[:4]}"
    # The upload is from a temporary folder, so that it includes none of the user's own files in `folder`.
    with run.running(), TemporaryDirectory() as scratch:
        files = report_files(document) | {"report.json": json.dumps(figures, indent=1).encode()}
        for name, contents in files.items():
            Path(scratch, name).write_bytes(contents)
        run.log_folder(Path(scratch), "report")
        try:
            replace_report(files, folder)
        except InputError as error:
            raise InputError(f"{error} The report is in MLflow's run {run.id}.") from None
    return {**figures, "report": str(folder), "run_id": run.id}
