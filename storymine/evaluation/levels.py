"""What counts as one scored item: an album, or a photo sequence."""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from typing import Literal

from storymine.text.sentences import split_sentences

Level = Literal["album", "sequence"]


@dataclass(frozen=True, slots=True)
class Reference:
    """A human story."""

    story_id: str
    album_id: str
    photo_ids: tuple[str, ...]
    """Empty where the source does not say."""
    sentences: tuple[str, ...]

    @property
    def text(self) -> str:
        return " ".join(self.sentences)


@dataclass(frozen=True)
class Item:
    """The photo sequence that a model is given, and the stories that its own is scored against."""

    album_id: str
    photo_ids: tuple[str, ...]
    references: list[str]
    """The first tells this very sequence."""


def items(references: Iterable[Reference], level: Level) -> dict[str, Item]:
    """Items by album id, or at sequence level by their lowest story id.

    The story with the lowest id stands for the item. The choice moves BLEU-4 by as much as a paper's gain,
    so it must not depend on row order.
    """
    groups: dict[Hashable, list[Reference]] = {}
    for story in in_id_order(references):
        groups.setdefault(story.album_id if level == "album" else story.photo_ids, []).append(story)
    found = {}
    for stories in groups.values():
        first = stories[0]
        key = first.album_id if level == "album" else first.story_id
        found[key] = Item(first.album_id, first.photo_ids, [story.text for story in stories])
    return found


def in_id_order(stories: Iterable[Reference]) -> list[Reference]:
    """Numbers by value, and then other ids as text."""

    def place(story: Reference) -> tuple[bool, int, str]:
        is_number = story.story_id.isdecimal()
        return not is_number, int(story.story_id) if is_number else 0, story.story_id

    return sorted(stories, key=place)


def are_captions(stories: Collection[Reference]) -> bool:
    """Captions are scored without their punctuation, and stories with it.

    Not every layout says how many photos a text is about, so texts of one sentence count as captions too.
    """
    if all(len(story.photo_ids) == 1 for story in stories):
        return True
    return 2 * sum(len(split_sentences(story.text)) == 1 for story in stories) > len(stories)
