"""From two systems' stories to a blind rating page and its key."""

import random
import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from math import ceil
from pathlib import Path
from typing import Literal

from storymine.comparing.photos import Locator
from storymine.comparing.rating_answers import kept_key
from storymine.counts import counted
from storymine.errors import InputError
from storymine.evaluation.lineup import Lineup
from storymine.readers.corpus import Reject
from storymine.readers.ratings import Key, Placement
from storymine.reports.rating_page import Pair, rating_page, reduced_jpeg
from storymine.store.files import write_output
from storymine.store.workspace import Workspace
from storymine.text.prose import as_prose
from storymine.vision.photos import UnreadablePhoto, read_uri

_BATCH = 200  # sequences whose photos are looked for at once, since each search walks the whole folder
_PLACEHOLDER = re.compile(r"\[[a-z]+\]", re.IGNORECASE)


@dataclass(frozen=True)
class Exported:
    key: Key
    page_file: Path
    key_file: Path
    left_out: list[Reject]
    """The sequences that were skipped: a photo was unusable, or one system described other photos."""
    notes: list[str]


def export_page(
    workspace: Workspace, lineup: Lineup, locate: Locator, count: int, seed: int, page_file: Path | None
) -> Exported:
    """Write the page and its key. `seed` picks the sequences and their order, but not the A/B sides."""
    if page_file and page_file.exists():
        raise InputError(f"{page_file} exists, and may be out with raters. Delete it, or change --output.")
    by_item = _two_systems(lineup)
    sequences = {key: item.photo_ids for key, item in lineup.items.items() if key not in lineup.mismatched}
    if not sequences:
        raise InputError("The two systems never tell the same photo sequence, so no pair can be shown.")
    photos, left_out = _draw(sequences, locate, count, seed)
    detail = "the two stories are of different photos"
    left_out += [Reject(key, "other_sequence", detail) for key in sorted(lineup.mismatched)]
    stories = {name: by_item[name] for name in photos}
    first, second = lineup.systems
    placements = _assign_sides(list(photos))
    key = Key(page=secrets.token_hex(6), systems=(first, second), seed=seed, placements=placements)
    pairs = [
        Pair(photos[name], (a, b) if place.first == 0 else (b, a))
        for (name, (a, b)), place in zip(stories.items(), key.placements, strict=True)
    ]
    key_file = kept_key(workspace, key.page)
    page_file = page_file or workspace.reports / f"rating-{key.page}.html"
    # The key goes first: a page without one would waste its raters' work.
    write_output(key_file, key.model_dump_json(indent=1).encode())
    write_output(page_file, rating_page(key.page, pairs).encode())
    notes = [*_sample_notes(len(pairs), count, left_out), *_story_notes(key, [*stories.values()])]
    return Exported(key, page_file, key_file, left_out, [*lineup.notes, *notes])


def _two_systems(lineup: Lineup) -> dict[str, tuple[str, str]]:
    if len(lineup.systems) != 2:
        raise InputError("These are seeds of one system. To rate them, name them apart: a=SOURCE b=SOURCE.")
    if not all(item.photo_ids for item in lineup.items.values()):
        raise InputError(
            f"{lineup.references.origin} does not say which photos each story tells. "
            "Give an official VIST story-in-sequence file as --references."
        )
    (first,), (second,) = lineup.systems.values()
    return dict(zip(lineup.items, zip(first, second, strict=True), strict=True))


def _draw(
    sequences: Mapping[str, Sequence[str]], locate: Locator, count: int, seed: int
) -> tuple[dict[str, list[bytes]], list[Reject]]:
    """Draw `count` sequences in a seeded order. Return their reduced photos, and the sequences skipped."""
    order = iter(random.Random(seed).sample(sorted(sequences), len(sequences)))
    drawn: dict[str, list[bytes]] = {}
    left_out = []
    while batch := list(islice(order, _BATCH)):
        uris = locate({photo for name in batch for photo in sequences[name]})
        for name in batch:
            photos = _reduced_photos(name, [uris[photo] for photo in sequences[name]])
            if isinstance(photos, Reject):
                left_out.append(photos)
                continue
            drawn[name] = photos
            if len(drawn) == count:
                return drawn, left_out
    if not drawn:
        raise InputError(f"No sequence has all of its photos ({left_out[0].detail}). Check --photos.")
    return drawn, left_out


def _reduced_photos(sequence: str, uris: Sequence[str | Reject]) -> list[bytes] | Reject:
    photos = []
    for uri in uris:
        if isinstance(uri, Reject):
            return Reject(sequence, uri.reason, uri.detail)
        try:
            photos.append(reduced_jpeg(read_uri(uri)))
        except UnreadablePhoto as error:
            return Reject(sequence, "unreadable_photo", f"{uri}: {error}")
    return photos


def _assign_sides(sequences: Sequence[str]) -> list[Placement]:
    """Show each system first equally often, so that a rater's position bias cancels out."""
    sides: list[Literal[0, 1]] = [0, 1]
    firsts = secrets.SystemRandom().sample(sides * ceil(len(sequences) / 2), len(sequences))
    return [Placement(sequence=name, first=first) for name, first in zip(sequences, firsts, strict=True)]


def _sample_notes(drawn: int, count: int, left_out: Sequence[Reject]) -> Iterator[str]:
    for reason in sorted({fault.reason for fault in left_out}):
        first, *others = (fault for fault in left_out if fault.reason == reason)
        yield f"Sequences left out ({reason}): {1 + len(others):,}, such as {first.key} ({first.detail})."
    if drawn < count:
        yield f"The page has {counted(drawn, 'usable sequence')}, fewer than the {count:,} asked for."


def _story_notes(key: Key, stories: Sequence[tuple[str, str]]) -> Iterator[str]:
    shown = [[*map(as_prose, pair)] for pair in stories]
    if same := sum(first == second for first, second in shown):
        yield f"Sequences whose two stories are the same: {same:,}. They stay, and should be rated as ties."
    marked = [sum(bool(_PLACEHOLDER.search(story)) for story in side) for side in zip(*shown, strict=True)]
    if marked.count(0) == 1:
        yield (
            f"Only {key.systems[marked.index(max(marked))]} writes placeholders such as [male], "
            f"in {max(marked):,} of its stories. These may reveal the system to raters."
        )
