"""Options that make a local Spark's JVM start sooner."""

import sys
from pathlib import Path

from storymine.store.downloads.java import java_command
from storymine.store.downloads.resources import spark_home
from storymine.store.lineage import fingerprint


def class_archive() -> Path:
    """Where `doctor --fix` stores Spark's classes, parsed and verified (Java's class data sharing).

    An archive suits one build of Java and one installation of Spark. The JVM ignores any other.
    """
    made_from = Path(java_command()).resolve(), spark_home() / "jars"
    key = fingerprint([(str(path), path.stat().st_mtime) for path in made_from])
    return Path(sys.prefix, "share", "storymine", f"spark-{key}.jsa")


def java_options(is_short: bool) -> list[str]:
    """A short job ends before Java's optimising compiler has paid for itself, and so does without it."""
    options = ["-XX:TieredStopAtLevel=1"] * is_short
    if (archive := class_archive()).exists():
        options += [f'"-XX:SharedArchiveFile={archive}"', "-Xlog:cds*=off"]
    return options
