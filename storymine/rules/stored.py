"""A rule table that each Spark worker loads for itself, so that rules never pass through the driver."""

from dataclasses import dataclass
from functools import lru_cache

import pyarrow as pa

from storymine.rules.index import RuleIndex
from storymine.rules.weighted import FOLDS, WeightedRules
from storymine.schemas import TABLES
from storymine.store.lineage import Snapshot
from storymine.store.tables import Part, Tables


@dataclass(frozen=True)
class StoredRules:
    """One version of a `rules`, `rule_candidates` or `weighted_rules` table under a table root."""

    root: str
    snapshot: Snapshot

    def index(self) -> RuleIndex:
        """The table's index, built once in each process."""
        return _load(self)

    def weighted(self, fold: int | None) -> WeightedRules:
        return _load_weighted(self, fold)

    def read(self) -> pa.Table:
        name, _, key = self.snapshot.path.partition("/")
        return Tables(self.root).read(Part(TABLES[name], key=key), version=self.snapshot.version)


# Room for one job's rules and candidates.
@lru_cache(maxsize=2)
def _load(stored: StoredRules) -> RuleIndex:
    return RuleIndex(stored.read())


@lru_cache(maxsize=FOLDS + 1)
def _load_weighted(stored: StoredRules, fold: int | None) -> WeightedRules:
    return WeightedRules(stored.read(), fold)
