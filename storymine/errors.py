"""Faults that the command line reports as one message, without a traceback."""

import errno
import re

LOST_SERVER = r"API request to \S+ failed"
_FULL = "The disk is full. Free some space."
_READ_ONLY = "The file system is read-only. Make it writable, or work in another folder."
_DENIED = "This user may not open or write a file. Give access to the file that is named below."
_BY_ERRNO = {errno.ENOSPC: _FULL, errno.EDQUOT: _FULL, errno.EROFS: _READ_ONLY, errno.EACCES: _DENIED}
# The JVM, Delta's Rust and SQLite give no error number that Python can read, only the system's words.
_BY_TEXT = {
    "No space left on device|Disk quota exceeded|or disk is full": _FULL,
    "Read-only file system": _READ_ONLY,
    r"Permission denied(?! \(publickey|, please)|readonly database": _DENIED,
    LOST_SERVER: "The MLflow server does not answer. Start it again.",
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


class MachineError(InputError):
    """The disk, a file's permissions or a server is at fault, and the command can be run again."""

    def __str__(self) -> str:
        cause, evidence = self.args
        quoted = re.sub(r"//[^/ ]*@", "//", evidence.strip())[:400]  # a URI may hold a password
        return f"{cause} Then run the same command again: finished work is kept.\n{quoted}"


def machine_error(error: BaseException | str) -> MachineError | None:
    """Explain an exception, or a launched job's output, if it shows that the machine is at fault."""
    if isinstance(error, OSError) and error.errno:
        return MachineError(_BY_ERRNO[error.errno], str(error)) if error.errno in _BY_ERRNO else None
    for signs, cause in _BY_TEXT.items():
        if line := next((line for line in str(error).splitlines() if re.search(signs, line)), None):
            return MachineError(cause, line)
    return None
