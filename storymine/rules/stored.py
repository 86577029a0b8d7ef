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
    """One version of a table of rules, or of their calibration, under a table root."""

    root: str
    snapshot: Snapshot

    # The caches are keyed by this object's value, and hold one job's rules and rule candidates.
    @lru_cache(maxsize=2)  # noqa: B019
    def index(self) -> RuleIndex:
        """Return the table's index, which is built once in each process."""
        return RuleIndex(self.read())

    @lru_cache(maxsize=FOLDS + 1)  # noqa: B019
    def weighted(self, fold: int | None) -> WeightedRules:
        return WeightedRules(self.read(), fold)

    def read(self) -> pa.Table:
        name, _, key = self.snapshot.path.partition("/")
        return Tables(self.root).read(Part(TABLES[name], key=key), version=self.snapshot.version)
