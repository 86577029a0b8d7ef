"""What `--semantic` needs for a line-up, and what its report must say about the networks."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from storymine.comparing.photos import Locator
from storymine.conf.metrics import IMAGE_TEXT_MODEL
from storymine.counts import counted
from storymine.errors import InputError
from storymine.evaluation.lineup import Lineup
from storymine.evaluation.matching import count_note
from storymine.evaluation.metrics.texts import Albums
from storymine.readers.corpus import Reject
from storymine.vision.photos import UnreadablePhoto, checked_size, open_uri


def with_albums(lineup: Lineup, locate: Locator, encoder: str, needs_photos: bool) -> tuple[Lineup, Albums]:
    """Gather the albums' human stories and the items' photos, and add notes on both to the line-up.

    If no item has its photos, that is an error with `needs_photos`, and otherwise a note.
    """
    stories: dict[str, list[str]] = {}
    for story in lineup.references.stories:
        stories.setdefault(_album(story.album_id, story.photo_ids), []).append(story.text)
    of_item = {key: _album(item.album_id, item.photo_ids) for key, item in lineup.items.items()}
    photos, notes = _photos(lineup, locate)
    if needs_photos and not photos:
        raise InputError(" ".join(notes))
    albums = Albums(of_item, stories, photos, encoder)
    return replace(lineup, notes=[*lineup.notes, *_network_notes(lineup, albums), *notes]), albums


def _network_notes(lineup: Lineup, albums: Albums) -> Iterator[str]:
    """Yield what each measure was computed with, and which systems share that network."""
    count = len(albums.stories)
    yield (
        f"Found is the share of stories that {albums.encoder} puts nearest to their own album's human "
        f"stories, among the references' {counted(count, 'album')}. Chance is {1 / count:.1%}."
    )
    yield from _sharing(lineup.settings, "Found", albums.encoder)
    if albums.photos:
        yield (
            f"Grounding is the share of a story's noun phrases that {IMAGE_TEXT_MODEL} sees in its photos. "
            "The starter chooses and checks its words with that network, so grounding favours its stories, "
            "also when they come from a file."
        )
        yield from _sharing(lineup.settings, "Grounding", IMAGE_TEXT_MODEL)


def _sharing(settings: Mapping[str, Mapping[str, str]], label: str, network: str) -> Iterator[str]:
    for name, own in settings.items():
        if keys := sorted(key for key, value in own.items() if value == network):
            yield (
                f"{name}: Its settings name {network} ({', '.join(keys)}). {label} uses the same network, "
                "and is blind to the mistakes that they share."
            )


def _album(album_id: str, photo_ids: Collection[str]) -> str:
    """Where the references name no albums, each photo sequence stands for one."""
    return album_id or " ".join(photo_ids)


def _photos(lineup: Lineup, locate: Locator) -> tuple[dict[str, list[str]], list[str]]:
    names = dict.fromkeys(name for item in lineup.items.values() for name in item.photo_ids)
    if not names:
        return {}, [
            f"Grounding cannot be measured: {lineup.references.origin} does not name the stories' photos. "
            "Give an official VIST story-in-sequence file as --references."
        ]
    located = {name: _readable(name, found) for name, found in locate(names).items()}
    photos, faults = {}, {}
    for key, item in lineup.items.items():
        found = [located[name] for name in item.photo_ids]
        if key in lineup.mismatched:
            faults[key] = "the systems describe different photos"
        elif details := [each.detail for each in found if isinstance(each, Reject)]:
            faults[key] = details[0]
        elif not found:
            faults[key] = "its photos are not named"
        else:
            photos[key] = [each for each in found if isinstance(each, str)]
    examples = [f"{key} ({fault})" for key, fault in faults.items()]
    if not photos:
        return {}, [
            f"Grounding cannot be measured: no {lineup.level} has all its photos, such as {examples[0]}. "
            "Give their folder with --photos."
        ]
    return photos, list(count_note(f"Left out of grounding ({lineup.level}s without their photos)", examples))


def _readable(name: str, found: str | Reject) -> str | Reject:
    """A photo may have been moved or damaged since it was ingested."""
    if isinstance(found, str):
        try:
            with open_uri(found) as file:
                checked_size(file)
        except UnreadablePhoto as error:
            return Reject(name, "unreadable_photo", f"{found}: {error}")
    return found
