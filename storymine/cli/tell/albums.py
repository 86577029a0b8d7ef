"""Telling the albums of one command with one loaded model, and printing their stories."""

import hashlib
import re
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import typer

from storymine.albums.album import require_count
from storymine.albums.folders import album_folders, photo_files
from storymine.cli.heartbeat import lines_if_piped
from storymine.cli.output import print_json
from storymine.errors import InputError, MachineError
from storymine.store.files import write_output
from storymine.store.workspace import Workspace
from storymine.telling.finding import found_storyteller
from storymine.telling.request import Request
from storymine.telling.shelf import Shelf

_report = partial(print, file=sys.stderr, flush=True)


def albums_named(paths: list[Path]) -> tuple[list[list[Path]], bool]:
    """Each album as its folder or its photos, and whether the paths stand for several albums.

    A single album that cannot be told is refused here, before the model takes its time to load.
    """
    if not any(path.is_dir() for path in paths):
        if missing := [path for path in paths if not path.exists()]:
            raise InputError(f"There is no photo or folder {missing[0]}.")
        require_count(len(paths))
        return [paths], False
    if files := [path for path in paths if path.is_file()]:
        raise InputError(f"{files[0]} is a file among folders. Give either photos or folders.")
    folders = list({album.resolve(): album for path in paths for album in album_folders(path)}.values())
    if len(paths) == 1 and folders == paths:
        photo_files(paths[0])
        return [paths], False
    return [[folder] for folder in folders], True


class Teller:
    def __init__(
        self, workspace: Workspace, model: str | None, request: Request, output: Path | None
    ) -> None:
        with found_storyteller(workspace, model) as (folder, self._uri):
            from storymine.telling.bundle import Bundle  # torch takes seconds to import

            self._bundle = Bundle.within(folder, self._uri)
            self._shelf = output and Shelf(output.expanduser(), [_digests(folder), repr(asdict(request))])
        self._bundle.writer.refuse_unmet(request.wishes)
        self._request = request
        _report(f"Model: {self._uri}")

    def tell_one(self, album: list[Path], html: Path | None, as_json: bool) -> None:
        document = self._document(album, html)
        if html:
            _report(f"Page: {html}")
        for line in (*document["notes"], *[f"Title: {document['title']}"] * bool(document["title"])):
            _report(line)
        if as_json:
            print_json(document)
        else:
            _print_story(document)

    def tell_many(self, albums: list[list[Path]], as_json: bool) -> None:
        told, rejected = [], []
        for number, (folder,) in enumerate(albums, 1):
            _report(f"Album {number:,} of {len(albums):,}: {folder}")
            try:
                document = self._document([folder], None)
            except MachineError:
                raise
            except (InputError, PermissionError, FileNotFoundError) as error:
                rejected.append({"path": str(folder), "reason": str(error)})
                _report(f"  Not told: {error}")
                continue
            for note in document["notes"]:
                _report(f"  {note}")
            told.append({"path": str(folder), **document} if as_json else {})
            if not as_json:
                print(f"== {folder}" + f": {document['title']}" * bool(document["title"]))
                _print_story(document)
                print()
        if as_json:
            print_json({"albums": told, "rejected": rejected})
        if not told:
            raise InputError("No album could be told.")
        _report(f"Told: {len(told):,}. Not told: {len(rejected):,}.")

    def _document(self, album: list[Path], html: Path | None) -> dict[str, Any]:
        from storymine.telling.documents import page_of, story_document

        name = album[0].resolve().name if album[0].is_dir() else "story"
        if self._shelf and not html and (document := self._shelf.finished(name, album)):
            _report("  Told already.")
            return document
        with lines_if_piped("Telling"):
            telling = self._request.telling(self._bundle, album, pictures=bool(html or self._shelf))
            story = telling.tell(
                lambda done, total: _report(f"  Chapter {done + 1} of {total}") if total > 1 else None
            )
        document = story_document(telling, story, self._uri)
        page = page_of(telling, story, self._uri) if telling.pictures else b""
        if html:
            write_output(html.expanduser(), page)
        return self._shelf.keep(name, album, document, page) if self._shelf else document


def _digests(model: Path) -> list[str]:
    """A model's name does not identify it, since another may be exported to the same folder."""
    files = (path for path in sorted(model.rglob("*")) if path.is_file() and path.suffix != ".pyc")
    return [hashlib.sha256(path.read_bytes()).hexdigest() for path in files]


def _print_story(document: dict[str, Any]) -> None:
    photos, chapters = document["photos"], document["chapters"]
    for number, chapter in enumerate(chapters):
        if len(chapters) > 1:
            print("\n" * bool(number) + f"{chapter['title']} (from sentence {chapter['photos'][0] + 1})")
        print(" ".join(_styled(photos[place]) for place in chapter["photos"]), flush=True)
    guesses = (", ".join(photo["guesses"]) for photo in photos)
    if guessed := [f"{words} (photo {number})" for number, words in enumerate(guesses, 1) if words]:
        _report(f"Guessed, as nothing that was seen supports them: {'; '.join(guessed)}")
    for number, story in enumerate(document["alternatives"], 1):
        print(f"\nAlternative {number}: {story}")


def _styled(photo: dict[str, Any]) -> str:
    """A photo's sentence, with its guesses underlined for a terminal."""
    if not (photo["guesses"] and sys.stdout.isatty()):
        return photo["sentence"]
    guesses = "|".join(map(re.escape, photo["guesses"]))
    return re.sub(
        rf"(?i)\b({guesses})\b", lambda found: typer.style(found[0], underline=True), photo["sentence"]
    )
