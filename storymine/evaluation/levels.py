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
    """Empty if the source does not name the story's photos."""
    sentences: tuple[str, ...]

    @property
    def text(self) -> str:
        return " ".join(self.sentences)


@dataclass(frozen=True)
class Item:
    """The photo sequence that a model is given, and the references that its story is scored against."""

    album_id: str
    photo_ids: tuple[str, ...]
    references: list[str]
    """The first reference was written for this item's own photo sequence."""


def items(references: Iterable[Reference], level: Level) -> dict[str, Item]:
    """Group stories into items, keyed by album id or, at sequence level, by their lowest story id.

    The story with the lowest id gives the item its photo sequence. That choice moves BLEU-4 by as much as a
    paper's reported gain, so it must not depend on row order.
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
    """Sort stories by id: numeric ids by value, and then the other ids as text."""

    def sort_key(story: Reference) -> tuple[bool, int, str]:
        is_number = story.story_id.isdecimal()
        return not is_number, int(story.story_id) if is_number else 0, story.story_id

    return sorted(stories, key=sort_key)


def are_captions(stories: Collection[Reference]) -> bool:
    """Whether the references are captions, which are scored without punctuation, unlike stories.

    Not every file layout says how many photos a text is about, so a set of mostly one-sentence texts counts
    as captions too.
    """
    if all(len(story.photo_ids) == 1 for story in stories):
        return True
    return 2 * sum(len(split_sentences(story.text)) == 1 for story in stories) > len(stories)
