"""Stories from raw photos for every sequence of a VIST folder, ours and SmolVLM's, and their speed.

Usage: python benchmarks/real_photos.py tell VIST OUTPUT.json [--model MODEL]    without a model: SmolVLM
       python benchmarks/real_photos.py time VIST --model MODEL [--peer SMOLVLM]
       python benchmarks/real_photos.py references VIST FOLDER    all splits in one file, for `compare`
"""

import argparse
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

from figures import row, timed
from smolvlm import NAME, SmolVlm

from storymine import Storyteller
from storymine.evaluation.formats import challenge_document, vist_document
from storymine.evaluation.levels import Reference, items
from storymine.readers.predictions import Entry, read_entries
from storymine.readers.vist import read_vist
from storymine.store.files import write_atomically

Teller = Callable[[list[Path]], list[str]]


def references(folder: Path) -> list[Reference]:
    return [
        Reference(story.story_id, story.album_id, tuple(story.photo_ids), tuple(story.sentences))
        for story in read_vist(folder).stories
    ]


def sequences(folder: Path) -> list[tuple[Entry, list[Path]]]:
    files = {path.stem: path for path in (folder / "images").rglob("*.*")}
    return [
        (Entry(item.album_id, "", item.photo_ids), [files[name] for name in item.photo_ids])
        for item in items(references(folder), "sequence").values()
    ]


def teller(model: str | None) -> Teller:
    if model is None:
        return SmolVlm().tell
    storyteller = Storyteller.load(model)
    return lambda photos: [" ".join(tokens) for tokens in storyteller.tell(photos).tokens]


def tell(folder: Path, output: Path, model: str | None) -> None:
    """Write a story for each sequence, resuming after those that `output` already has."""
    entries, write = list(read_entries(output)) if output.exists() else [], teller(model)
    for entry, photos in sequences(folder)[len(entries) :]:
        entries.append(Entry(entry.id, " ".join(write(photos)), entry.photo_ids))
        write_atomically(output, json.dumps(challenge_document(entries, model or "SmolVLM")).encode())


def time(folder: Path, model: str, peer: str, count: int) -> None:
    """Album by album in turn, once both are loaded and have told one."""
    tellers, albums = (teller(model), SmolVlm(peer).tell), sequences(folder)[: count + 1]
    seconds = [[timed(partial(write, photos))[0] for write in tellers] for _, photos in albums][1:]
    ours, theirs = (sum(each) / len(seconds) for each in zip(*seconds, strict=True))
    row("A story from five raw photos", ours, peer.rpartition("/")[2], theirs, f"The mean of {len(seconds)}")


def write_references(folder: Path, output: Path) -> None:
    captions: dict[str, list[str]] = {}
    for photo, text in read_vist(folder).captions:
        captions.setdefault(photo, []).append(text)
    write_atomically(output / "stories.json", json.dumps(vist_document(references(folder))).encode())
    write_atomically(output / "captions.json", json.dumps(captions).encode())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["tell", "time", "references"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("output", type=Path, nargs="?")
    parser.add_argument("--model")
    parser.add_argument("--peer", default=NAME)
    parser.add_argument("--albums", type=int, default=10, help="how many to time")
    given = parser.parse_args()
    if not (given.model if given.action == "time" else given.output):
        parser.error("`time` needs --model, and the others an output")
    if given.action == "tell":
        tell(given.folder, given.output, given.model)
    elif given.action == "time":
        time(given.folder, given.model, given.peer, given.albums)
    else:
        write_references(given.folder, given.output)
