"""A rule file that fills the `rules` table in place of mining."""

import hashlib
from functools import lru_cache
from pathlib import Path

from storymine.errors import InputError
from storymine.readers.rule_files import read_rule_file
from storymine.reports.rule_files import write_rule_file
from storymine.rules.rule_set import RuleSet
from storymine.schemas import RULES
from storymine.store.lineage import Record
from storymine.store.tables import Part
from storymine.store.workspace import Workspace


class RuleFile:
    """A rule file's contents and SHA-256 digest, as they were when this object was made."""

    def __init__(self, path: str) -> None:
        self.path = Path(path)
        try:
            with self.path.open("rb") as file:
                self.digest = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise InputError(f"Cannot read rules.file, {path}: {error.strerror}.") from None
        self.rule_set = _read(self.path, self.digest)

    def store(self, workspace: Workspace, part: Part, record: Record) -> None:
        write_rule_file(self.rule_set, kept_copy(workspace, part))
        workspace.tables.write(part, self.rule_set.rules.select(RULES.schema.names), record)


def kept_copy(workspace: Workspace, rules: Part) -> Path:
    """The path of an imported rule set's copy. It has what the table lacks: the sources and the backbone."""
    return workspace.folder / "rule_sets" / f"{rules.key}.parquet"


# The file is cached by its digest, because a study makes a plan for each of its trainings.
@lru_cache(maxsize=2)
def _read(path: Path, digest: str) -> RuleSet:
    return read_rule_file(path)
