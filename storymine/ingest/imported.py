"""Where a data set's imported vectors or transactions are stored."""

from storymine.schemas import FEATURES, IMAGE_TRANSACTIONS, TEXT_TRANSACTIONS
from storymine.store.lineage import fingerprint
from storymine.store.tables import Part
from storymine.store.workspace import Source


def imported_features(name: str, source: Source) -> Part:
    """The part that holds the vectors that `source` gives the data set `name`."""
    return Part(FEATURES, name, fingerprint(("imported", source.backbone, source.size)))


def imported_transactions(name: str) -> tuple[Part, Part]:
    key = fingerprint("imported")
    return Part(IMAGE_TRANSACTIONS, name, key), Part(TEXT_TRANSACTIONS, name, key)
