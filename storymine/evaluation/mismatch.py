"""Detecting stories that are filed under the wrong ids, which a low score alone does not reveal."""

from collections.abc import Iterator
from itertools import islice

from storymine.evaluation.lineup import Lineup
from storymine.evaluation.scorer import Scorer

_MIN_ITEMS, _MAX_ITEMS = 100, 1000
# Even generic stories score several times higher on their own albums than on others.
_MIN_RATIO = 1.5


def mismatch_notes(lineup: Lineup) -> Iterator[str]:
    """Yield a note for each system whose CIDEr-D hardly falls when its stories are given to other items."""
    if len(lineup.items) < _MIN_ITEMS:
        return
    references = {key: item.references for key, item in islice(lineup.items.items(), _MAX_ITEMS)}
    half = len(references) // 2
    for name, seeds in lineup.systems.items():
        stories = seeds[0][: len(references)]
        own, moved = (
            Scorer().score(dict(zip(references, texts, strict=True)), references, ["cider"])["cider"]
            for texts in (stories, stories[half:] + stories[:half])
        )
        if own < _MIN_RATIO * moved:
            yield (
                f"{name}: Its stories fit other {lineup.level}s about as well as their own (CIDEr-D "
                f"{moved:.3f} against {own:.3f}). Either its ids are mixed up, or it ignores the photos."
            )
