"""The built-in synthetic sample: drawn albums whose stories follow from what is drawn."""

import json
from dataclasses import replace
from pathlib import Path
from random import Random

from storymine.readers.corpus import Corpus
from storymine.readers.sample.drawing import COLOURS, SCENERY, SHAPES, draw_photo
from storymine.readers.stories import read_stories
from storymine.store.files import write_atomically

THINGS = tuple(SHAPES)
_SEED = 2019
_ALBUMS = {"train": 76, "val": 12, "test": 12}

_FIRST = (
    "We went to the {place} and saw {a} {colour} {thing}.",
    "Our trip to the {place} began with {a} {colour} {thing}.",
    "We went to the {place} and found a {thing}.",
)
_MIDDLE = (
    "Then we saw {a} {colour} {thing}.",
    "Next we found {a} {colour} {thing}.",
    "Then we stopped to look at a {thing}.",
)
_LAST = (
    "On the way home we passed {a} {colour} {thing}.",
    "At the end of the day we saw {a} {colour} {thing}.",
    "On the way home we waved to a {thing}.",
)


def read_sample(folder: Path) -> Corpus:
    """Read the sample in `folder`, drawing it first if it is not there.

    A photo's id is `photos/<album>-<position>-<thing>`, so it tells what is drawn.
    """
    stories = folder / "stories.jsonl"
    if not stories.exists() or not (folder / "photos").exists():
        _write_sample(stories)
    return replace(read_stories(stories), columns={})


def _write_sample(stories: Path) -> None:
    random = Random(_SEED)
    (stories.parent / "photos").mkdir(parents=True, exist_ok=True)
    lines = []
    for number, split in enumerate(split for split, count in _ALBUMS.items() for _ in range(count)):
        album, place = f"synthetic{number:03}", random.choice(list(SCENERY))
        things = random.sample(THINGS, random.randint(3, 5))
        drawn = [(thing, random.choice(list(COLOURS))) for thing in things]
        photos = [f"photos/{album}-{position}-{thing}.jpg" for position, (thing, _) in enumerate(drawn)]
        for name, (thing, colour) in zip(photos, drawn, strict=True):
            draw_photo(thing, colour, place, random).save(stories.parent / name, quality=92)
        for story_number in range(random.randint(2, 3)):
            story = {"story_id": f"{album}-{story_number}", "album": album, "split": split, "photos": photos}
            lines.append(json.dumps(story | {"sentences": _sentences(drawn, place, random)}) + "\n")
    # The stories are written last, so that their presence means that the sample is complete.
    write_atomically(stories, "".join(lines).encode())


def _sentences(drawn: list[tuple[str, str]], place: str, random: Random) -> list[str]:
    templates = [_FIRST, *[_MIDDLE] * (len(drawn) - 2), _LAST]
    sentences = []
    for choices, (thing, colour) in zip(templates, drawn, strict=True):
        article = "an" if colour[0] in "aeiou" else "a"
        sentences.append(random.choice(choices).format(thing=thing, colour=colour, place=place, a=article))
    return sentences
