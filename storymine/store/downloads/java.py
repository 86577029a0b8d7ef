"""The Java runtime that Spark and METEOR run on."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from storymine.errors import InputError

OLDEST_JAVA = 17
_ADVICE = (
    f"Install Java {OLDEST_JAVA} or newer (`apt install default-jre-headless`, `brew install openjdk@21`), "
    "and put it on PATH or set JAVA_HOME to its folder."
)


def java_command() -> str:
    """The `java` that Spark would start: JAVA_HOME's when that is set, else the one on PATH."""
    home = os.environ.get("JAVA_HOME")
    command = shutil.which(Path(home, "bin", "java") if home else "java")
    if command is None:
        cause = f"JAVA_HOME is {home}, which holds no bin/java." if home else "Java was not found."
        raise InputError(f"{cause} {_ADVICE}")
    return str(Path(command).absolute())


def java_version() -> int:
    """The major version of `java_command()`."""
    command = java_command()
    try:
        output = subprocess.run([command, "-version"], capture_output=True, errors="replace").stderr
    except OSError as error:
        output = str(error)
    # Java 8 and older call themselves 1.8 and so on.
    found = re.search(r'version "(?:1\.)?(\d+)', output)
    if found is None:
        raise InputError(f"{command} does not run: {' '.join(output.split())}. {_ADVICE}")
    return int(found[1])


def require_java() -> None:
    """Raise an `InputError` that says how to install Java, unless a version new enough for Spark is found."""
    version = java_version()
    if version < OLDEST_JAVA:
        raise InputError(f"{java_command()} is Java {version}, which is too old. {_ADVICE}")
