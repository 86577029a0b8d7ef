"""Faults that the command line reports as one message, without a traceback."""

import re

LOST_SERVER = r"API request to \S+ failed"
_KEPT = "Then run the same command again: finished work is kept."
# Python, the JVM, Delta's Rust and SQLite share no class of exception, but pass the system's words on.
_OUTSIDE = {
    "No space left on device|Disk quota exceeded|or disk is full": "The disk is full. Free some space.",
    "Read-only file system|Permission denied|readonly database": (
        "A file cannot be opened or written. Give access to it, or name another --workspace."
    ),
    LOST_SERVER: "The MLflow server does not answer. Bring it back.",
    "Generic (S3|GCS|MicrosoftAzure) error": "The tables' object store cannot be reached. Restore access.",
}


class InputError(Exception):
    """A fault in the user's files, settings or set-up. The message names the cause and the cure."""


class DamageError(InputError):
    """A stored file is missing or cut short. An outage or a lack of permission is not damage."""

    def __init__(self, fault: str, cure: str) -> None:
        super().__init__(fault, cure)
        self.fault, self.cure = fault, cure

    def __str__(self) -> str:
        return f"{self.fault} {self.cure}"


class StageError(Exception):
    """A launched Spark job or trainer died. The message holds its error and the path of its log."""


def outside_fault(text: str) -> str | None:
    """A message, if an error's text shows that the machine or the tracking server is at fault."""
    for signs, cause in _OUTSIDE.items():
        if line := next((line for line in text.splitlines() if re.search(signs, line)), None):
            return f"{cause} {_KEPT}\n{re.sub(r'//[^/ ]*@', '//', line.strip())[:400]}"
    return None
