"""What a launched job or trainer tells the command that launched it: JSON lines in a file.

Their own output is too noisy to carry progress, and goes to a log.
"""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from conf.loading import SettingsError
from storymine.errors import InputError

EVENTS_VARIABLE = "STORYMINE_EVENTS"


class Event(BaseModel):
    kind: Literal["progress", "note", "done", "skipped", "refused", "crashed"]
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
    try:
        yield
    except (InputError, SettingsError) as error:
        emit(Event(kind="refused", text=str(error)))
        sys.exit(2)
    except Exception as error:
        emit(Event(kind="crashed", text="".join(traceback.format_exception_only(error)).strip()))
        raise
