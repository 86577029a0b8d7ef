"""The training photos that support a rule: those with its channels and its word."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from operator import eq
from typing import Any, NamedTuple


class TrainingPhoto(NamedTuple):
    dataset: str
    photo_id: str
    album_id: str
    channels: frozenset[int]
    words: frozenset[str]
    sentence: str | None
    """A sentence that people wrote about the photo. Imported transactions have none."""


@dataclass(frozen=True)
class Support:
    rule: dict[str, Any]
    """A row of `SOURCED_RULES`."""
    photos: list[TrainingPhoto]
    """All photos that support the rule."""
    shown: list[TrainingPhoto]


def supports(rules: Sequence[dict[str, Any]], photos: Sequence[TrainingPhoto], limit: int) -> list[Support]:
    """Find each rule's supporting photos, and choose `limit` of them to show.

    The photos of an album look alike, so they are chosen from the albums that were shown least so far.
    """
    found = []
    albums: Counter[tuple[str, str]] = Counter()
    for rule in rules:
        channels = set(rule["antecedent"])
        supporting = [each for each in photos if rule["word"] in each.words and channels <= each.channels]
        shown, left = [], list(supporting)
        for _ in range(min(limit, len(left))):
            photo = min(left, key=lambda each: albums[each.dataset, each.album_id])
            albums[photo.dataset, photo.album_id] += 1
            left.remove(photo)
            shown.append(photo)
        found.append(Support(rule, supporting, shown))
    return found


def sentence_with(lemma: str, sentences: Sequence[str]) -> str | None:
    """Return the sentence that most likely holds a form of `lemma`.

    This goes by spelling alone, since a tagger takes seconds to load.
    """

    def longest_shared_start(sentence: str) -> int:
        return max((sum(takewhile(bool, map(eq, lemma, token))) for token in sentence.split()), default=0)

    return max(sorted(sentences), key=longest_shared_start, default=None)
