"""A rule table that each Spark worker loads for itself, so that rules never pass through the driver."""

from dataclasses import dataclass
from functools import lru_cache

from schemas import TABLES
from storymine.rules.index import RuleIndex
from storymine.store.lineage import Snapshot
from storymine.store.tables import Part, Tables


@dataclass(frozen=True)
class StoredRules:
    """One version of a `rules` or `rule_candidates` table under a table root."""

    root: str
    snapshot: Snapshot

    def index(self) -> RuleIndex:
        """The table's index, built once in each process."""
        return _load(self)


# Room for one job's rules and candidates.
@lru_cache(maxsize=2)
def _load(stored: StoredRules) -> RuleIndex:
    name, _, key = stored.snapshot.path.partition("/")
    return RuleIndex(Tables(stored.root).read(Part(TABLES[name], key=key), version=stored.snapshot.version))
