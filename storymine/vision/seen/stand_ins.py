"""Seen words for a photo that is missing, from text about it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from storymine.vision.seen.vocabulary import Vocabulary

_MOST_OF_KIND = {"people": 1, "actions": 1, "places": 1, "things": 3}


def named_concepts(vocabulary: Vocabulary, texts: Sequence[str]) -> list[dict[str, Any]]:
    """Rows of `schemas.CONCEPT`, as many of each kind as a photo would give, the most often named first.

    A word's score is the share of the texts that name it.
    """
    counts = Counter(number for text in texts for number in vocabulary.named(text))
    entries, ranked = vocabulary.entries, [number for number, _ in counts.most_common()]
    kept = [
        x
        for kind, most in _MOST_OF_KIND.items()
        for x in [x for x in ranked if entries[x].kind == kind][:most]
    ]
    without_rule = {"count": 0, "antecedent_count": 0}
    return [
        {"word": entries[x].phrase, "score": counts[x] / len(texts), "antecedent": [x], **without_rule}
        for x in kept
    ]
