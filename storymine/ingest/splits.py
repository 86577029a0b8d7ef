"""Assigning albums and seeded random splits to stories and annotated photos whose source gives none."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from storymine.conf.settings import Split
from storymine.readers.corpus import Story
from storymine.readers.relations import AnnotatedPhoto

Album = tuple[str, str]
"""An album's id and its data set."""
_Member = TypeVar("_Member", str, Album)


class SplitPhoto(NamedTuple):
    """One use of a photo in a story, with all that is needed to assign splits."""

    content: str
    """The hash of its file or, without a file, its data set and id."""
    album: Album
    split: str
    """The split that the source gives, or "" if it is to be drawn at random."""


def with_albums(stories: list[Story]) -> list[Story]:
    """Put stories that have no album and share a photo into one album, whose id is its lowest photo id.

    If one of those photos is in a given album, they join that album instead.
    """
    linked = _lowest_linked(story.photo_ids for story in stories if not story.album_id)
    given: dict[str, str] = {}
    for story in stories:
        for photo_id in story.photo_ids:
            if story.album_id and (lowest := linked.get(photo_id)):
                given[lowest] = min(story.album_id, given.get(lowest, story.album_id))

    def album(story: Story) -> str:
        return given.get(lowest := linked[story.photo_ids[0]], lowest)

    return [story if story.album_id else story._replace(album_id=album(story)) for story in stories]


def with_splits(
    stories: list[Story], shares: Split, photos: Sequence[SplitPhoto], dataset: str
) -> list[Story]:
    """Give a story without a split that of its album, drawing one for albums that have none.

    `photos` are those of these stories, and of any other data set that shares one. Albums that share a photo
    are drawn together. If one of their photos was given a split, they take that instead.
    """
    splits = {photo.album: photo.split for photo in photos if photo.split}
    given = {photo.content: photo.split or splits[photo.album] for photo in photos if photo.album in splits}
    holders: dict[str, set[Album]] = defaultdict(set)
    for photo in photos:
        if photo.album not in splits:
            holders[photo.content].add(photo.album)
    groups = _lowest_linked(holders.values())
    bound = {groups[min(holders[content])]: given[content] for content in sorted(holders.keys() & given)}
    filled = {*bound.values(), *(split for (_, name), split in splits.items() if name == dataset)}
    drawn = _draw({album_id for album_id, _ in set(groups.values()) - bound.keys()}, shares, filled)
    splits |= {album: bound.get(group) or drawn[group[0]] for album, group in groups.items()}
    return [story._replace(split=story.split or splits[story.album_id, dataset]) for story in stories]


def split_photos(stories: Iterable[Story], dataset: str, hashes: Mapping[str, str]) -> list[SplitPhoto]:
    """List the photos of the stories. `hashes` has the content hash of each photo that has a file."""
    return [
        SplitPhoto(hashes.get(photo_id) or f"{dataset}/{photo_id}", (story.album_id, dataset), story.split)
        for story in stories
        for photo_id in story.photo_ids
    ]


def with_photo_splits(photos: list[AnnotatedPhoto], shares: Split) -> list[AnnotatedPhoto]:
    """Draw a split for each photo without one.

    If no validation split is given, draw it from training photos.
    """
    given = {photo.split for photo in photos}
    splits = _draw({photo.photo_id for photo in photos if not photo.split}, shares, given)
    if "val" not in given:
        training = {photo.photo_id for photo in photos if photo.split == "train"}
        splits |= _draw(training, shares.model_copy(update={"test": 0.0}), set())
    return [photo._replace(split=splits.get(photo.photo_id, photo.split)) for photo in photos]


def _lowest_linked(groups: Iterable[Collection[_Member]]) -> dict[_Member, _Member]:
    """Map each member of the groups to the lowest one that a chain of groups links it to (union-find)."""
    parents: dict[_Member, _Member] = {}

    def root(member: _Member) -> _Member:
        while (parent := parents.setdefault(member, member)) != member:
            parents[member] = member = parents[parent]
        return member

    for group in groups:
        roots = set(map(root, group))
        parents |= dict.fromkeys(roots, min(roots))
    return {member: root(member) for member in parents}


def _draw(albums: set[str], shares: Split, filled: set[str]) -> dict[str, str]:
    """Draw a split for each album.

    `filled` has the splits that have albums already, and so may get none here.
    """
    # An album's random number depends only on the seed and its id, so new albums do not move the others.
    members: dict[str, list[str]] = {"train": [], "val": [], "test": []}
    for number, album in sorted((_uniform(album, shares.seed), album) for album in albums):
        split = "test" if number < shares.test else "val" if number < shares.test + shares.val else "train"
        members[split].append(album)
    # Chance may leave a split of a small data set empty.
    for split, share in (("train", 1.0), ("test", shares.test), ("val", shares.val)):
        largest = max(members.values(), key=len)
        if share and split not in filled and not members[split] and len(largest) > (split != "train"):
            members[split].append(largest.pop(0))
    return {album: split for split, chosen in members.items() for album in chosen}


def _uniform(album: str, seed: int) -> float:
    """Hash an album id and a seed to a number in [0, 1)."""
    return int.from_bytes(hashlib.sha256(f"{seed}:{album}".encode()).digest()[:6]) / 2**48
