"""Albums and splits, for stories and annotated photos whose source gives none."""

import hashlib

from conf.settings import Split
from storymine.readers.corpus import Story
from storymine.readers.relations import AnnotatedPhoto


def with_albums(stories: list[Story]) -> list[Story]:
    """Make one album of the stories that have none and share a photo. Its id is its lowest photo id.

    If one of those photos is in a given album, they join that album instead.
    """
    parents: dict[str, str] = {}

    def root(photo_id: str) -> str:
        while (parent := parents.setdefault(photo_id, photo_id)) != photo_id:
            parents[photo_id] = photo_id = parents[parent]
        return photo_id

    for story in stories:
        if not story.album_id:
            roots = {root(photo_id) for photo_id in story.photo_ids}
            parents |= dict.fromkeys(roots, min(roots))
    given: dict[str, str] = {}
    for story in stories:
        for photo_id in story.photo_ids:
            if story.album_id and photo_id in parents:
                given[root(photo_id)] = min(story.album_id, given.get(root(photo_id), story.album_id))

    def album(story: Story) -> str:
        return given.get(lowest := root(story.photo_ids[0]), lowest)

    return [story if story.album_id else story._replace(album_id=album(story)) for story in stories]


def with_splits(stories: list[Story], shares: Split) -> list[Story]:
    """Give a story without a split that of its album, drawing one for albums that have none."""
    splits = {story.album_id: story.split for story in stories if story.split}
    drawn = _draw({story.album_id for story in stories} - splits.keys(), shares, set(splits.values()))
    splits |= drawn
    return [story if story.split else story._replace(split=splits[story.album_id]) for story in stories]


def with_photo_splits(photos: list[AnnotatedPhoto], shares: Split) -> list[AnnotatedPhoto]:
    """Draw a split for photos that have none, and validation photos from training ones if there are none."""
    given = {photo.split for photo in photos}
    splits = _draw({photo.photo_id for photo in photos if not photo.split}, shares, given)
    if "val" not in given:
        training = {photo.photo_id for photo in photos if photo.split == "train"}
        splits |= _draw(training, shares.model_copy(update={"test": 0.0}), set())
    return [photo._replace(split=splits.get(photo.photo_id, photo.split)) for photo in photos]


def _draw(albums: set[str], shares: Split, filled: set[str]) -> dict[str, str]:
    # An album's lot depends on its own id alone, so new albums do not move the others.
    lots = {album: _lot(album, shares.seed) for album in albums}
    members: dict[str, list[str]] = {"train": [], "val": [], "test": []}
    for album in sorted(albums, key=lambda album: (lots[album], album)):
        lot = lots[album]
        members["test" if lot < shares.test else "val" if lot < shares.test + shares.val else "train"].append(
            album
        )
    # Chance may leave a split of a small data set empty.
    for split, share in (("train", 1.0), ("test", shares.test), ("val", shares.val)):
        largest = max(members.values(), key=len)
        if share and split not in filled and not members[split] and len(largest) > (split != "train"):
            members[split].append(largest.pop(0))
    return {album: split for split, chosen in members.items() for album in chosen}


def _lot(album: str, seed: int) -> float:
    return int.from_bytes(hashlib.sha256(f"{seed}:{album}".encode()).digest()[:6]) / 2**48
