"""Pairing an outside file's stories with reference items, and counting those that find no partner."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from storymine.errors import InputError
from storymine.evaluation.levels import Level, Reference, items
from storymine.readers.predictions import Entry


@dataclass(frozen=True)
class Pairing:
    predictions: dict[str, str]
    """The file's first story for each item that has one."""
    references: dict[str, Sequence[str]]
    """The references of those items."""
    missing: list[str]
    """Items with no story."""
    extra: list[str]
    """The id of each story that belongs to no item."""
    repeated: list[str]
    """The id of each story whose item already had one."""
    broken_references: Sequence[str] = ()
    """Human stories that their reader rejected."""


def pair_by_id(entries: Sequence[Entry], references: Mapping[str, Sequence[str]]) -> Pairing:
    """Pair with references that know nothing but their ids."""
    return _pair(entries, [entry.id for entry in entries], references)


def pair_with_stories(entries: Sequence[Entry], stories: Sequence[Reference], level: Level) -> Pairing:
    """Pair with the items of a level. The file may name albums, stories or photo sequences."""
    scored = items(stories, level)
    by_id = {story.story_id: story for story in stories}
    albums = {story.album_id for story in stories}
    # VIST's album and story ids are both numbers and overlap, so the whole file decides which it holds.
    story_hits = sum(entry.photo_ids is None and entry.id in by_id for entry in entries)
    album_hits = sum(entry.id in albums for entry in entries)
    names_stories = story_hits > album_hits or (story_hits == album_hits > 0 and level == "sequence")

    keys: list[str | None]
    if level == "album":
        album_of = {key: story.album_id for key, story in by_id.items()}
        keys = [album_of.get(entry.id) if names_stories else entry.id for entry in entries]
    else:
        key_of = {item.photo_ids: key for key, item in scored.items()}
        if names_stories:
            keys = [key_of[by_id[entry.id].photo_ids] if entry.id in by_id else None for entry in entries]
        elif album_hits and not any(entry.photo_ids for entry in entries):
            raise InputError(
                "The predictions name albums, so their photo sequences are unknown. "
                "Use --level album, or give them by story id or in the VIST challenge format."
            )
        else:
            keys = [key_of.get(entry.photo_ids or ()) for entry in entries]
    return _pair(entries, keys, {key: item.references for key, item in scored.items()})


def _pair(
    entries: Sequence[Entry], keys: Sequence[str | None], references: Mapping[str, Sequence[str]]
) -> Pairing:
    predictions: dict[str, str] = {}
    extra, repeated = [], []
    for entry, key in zip(entries, keys, strict=True):
        if key is None or key not in references:
            extra.append(entry.id)
        elif key in predictions:
            repeated.append(entry.id)
        else:
            predictions[key] = entry.text
    if not predictions:
        raise InputError(
            f"No prediction matches a reference: the predictions have ids such as {entries[0].id!r}, "
            f"and the references {next(iter(references))!r}. Check that both are of the same split. "
            "Predictions by story id need an official VIST file as references."
        )
    missing = [key for key in references if key not in predictions]
    return Pairing(predictions, {key: references[key] for key in predictions}, missing, extra, repeated)
