"""What a launched job or trainer tells the command that launched it: JSON lines in a file.

Their own output is too noisy to carry progress, and goes to a log.
"""

import os
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import psutil
from pydantic import BaseModel

from conf import SettingsError
from storymine.errors import InputError

EVENTS_VARIABLE = "STORYMINE_EVENTS"
LISTENER_VARIABLE = "STORYMINE_LISTENER"


class Event(BaseModel):
    kind: Literal["progress", "command", "note", "done", "skipped", "refused", "crashed"]
    stage: str = ""
    text: str = ""
    completed: int = 0
    total: int | None = None


def emit(event: Event) -> None:
    if path := os.environ.get(EVENTS_VARIABLE):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(event.model_dump_json() + "\n")
    if event.kind != "progress":
        print(
            " ".join(filter(None, [event.stage, event.kind + ":", event.text])), file=sys.stderr, flush=True
        )


@contextmanager
def reporting_faults() -> Iterator[None]:
    """Wrap a launched script: a fault in the input exits 2, and any other is passed up with its cause."""
    if listener := os.environ.get(LISTENER_VARIABLE):
        threading.Thread(target=_exit_after, args=(int(listener),), daemon=True).start()
    try:
        yield
    except (InputError, SettingsError) as error:
        emit(Event(kind="refused", text=str(error)))
        sys.exit(2)
    except Exception as error:
        emit(Event(kind="crashed", text="".join(traceback.format_exception_only(error)).strip()))
        raise


def _exit_after(listener: int) -> None:
    """End this script when the launching command is gone, as SIGKILL gives it no chance to end us."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(listener)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)
