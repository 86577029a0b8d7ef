"""The events that a launched job or trainer sends to its command, as JSON lines in a file.

Their stdout and stderr are too noisy to carry progress, and go to a log.
"""

import fcntl
import os
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from storymine.conf import SettingsError
from storymine.errors import InputError

EVENTS_VARIABLE = "STORYMINE_EVENTS"
LISTENER_VARIABLE = "STORYMINE_LISTENER"
"""This variable names a file that the launching command keeps locked for as long as it runs."""
LAUNCH_FILE = "launch.json"
"""A file beside the locked one, with the environment for ranks on other machines. It may hold secrets."""


class Event(BaseModel):
    kind: Literal["progress", "finished_items", "command", "note", "done", "skipped", "refused", "crashed"]
    stage: str = ""
    text: str = ""
    completed: int = 0
    total: int | None = None
    items: int | None = None
    """How many items the stage has, if its workers may report each as `finished_items`."""


def emit(event: Event) -> None:
    if path := os.environ.get(EVENTS_VARIABLE):
        with Path(path).open("a", encoding="utf-8") as file:
            fcntl.flock(file, fcntl.LOCK_EX)  # appending is not atomic on a network file system
            file.write(event.model_dump_json() + "\n")
    if event.kind not in ("progress", "finished_items"):
        line = " ".join(filter(None, [event.stage, f"{event.kind}:", event.text]))
        print(line, file=sys.stderr, flush=True)


def report_finished(items: int) -> None:
    """Called in Spark's workers. Only those on the command's own machine have its events file."""
    with suppress(OSError):
        emit(Event(kind="finished_items", completed=items))


@contextmanager
def reporting_faults() -> Iterator[None]:
    """Wrap a launched script. An input error exits with 2; any other error is reported and raised again."""
    if listener := os.environ.get(LISTENER_VARIABLE):
        threading.Thread(target=_exit_after, args=(Path(listener),), daemon=True).start()
    try:
        yield
    except (InputError, SettingsError) as error:
        emit(Event(kind="refused", text=str(error)))
        sys.exit(2)
    except Exception as error:
        emit(Event(kind="crashed", text="".join(traceback.format_exception_only(error)).strip()))
        raise


def _exit_after(lock: Path) -> None:
    """Exit when the launching command releases its lock. It may be killed, or be on another machine."""
    with suppress(OSError), lock.open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_SH)
    with suppress(OSError):
        lock.with_name(LAUNCH_FILE).unlink(missing_ok=True)  # a killed command cannot remove it
        print(f"Ending, since the launching command no longer locks {lock}.", file=sys.stderr, flush=True)
    os._exit(1)
