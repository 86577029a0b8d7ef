"""Launching a small script in place of a trainer. As that script, it notes what its rank was given."""

import json
import os
import sys
import time
from pathlib import Path
from unittest.mock import patch

from storymine.pipeline.launch.events import reporting_faults


def launch(folder, *overrides, script=__file__):
    """Give the events that the command heard, and each rank's variables."""
    from storymine.conf.loading import load_settings
    from storymine.pipeline.launch.processes import launch_trainer
    from storymine.pipeline.plan import Plan
    from storymine.store.workspace import Workspace

    workspace, events = Workspace(folder), []
    workspace.logs.mkdir(parents=True, exist_ok=True)
    plan = Plan(workspace, load_settings("demo", overrides))
    with patch("storymine.pipeline.launch.processes.files", lambda package: Path(script).parent):
        launch_trainer(plan, Path(script).stem, events.append)
    return events, ranks_in(folder)


def ranks_in(folder):
    return [json.loads(path.read_text()) for path in sorted(folder.glob("rank-*.json"))]


def note_rank(**more):
    folder = Path(sys.argv[sys.argv.index("--workspace") + 1])
    draft = folder / f"draft-{os.getpid()}"
    draft.write_text(json.dumps({**os.environ, "pid": os.getpid(), "cwd": str(Path.cwd()), **more}))
    draft.rename(folder / f"rank-{os.environ['RANK']}.json")


if __name__ == "__main__":
    with reporting_faults():
        note_rank()
        # One string, since unbuffered ranks would interleave several.
        print(f"A library repeats the password {os.environ.get('MLFLOW_TRACKING_PASSWORD')}")
        time.sleep(float(os.environ.get("STORYMINE_TEST_SLEEP", 0)))
