"""A user's options for a story, which are the same on the command line, in Python, over HTTP and in Spark."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PIL import Image

from storymine.albums.album import Photo, PhotoSource
from storymine.errors import InputError
from storymine.models.writers.wishes import Endpoint, Wishes
from storymine.telling.revision import Direction, Previous
from storymine.telling.story import Story

if TYPE_CHECKING:
    from storymine.telling.bundle import Bundle
    from storymine.telling.chapters import Telling


@dataclass(frozen=True)
class Request:
    wishes: Wishes
    pick: int | None = None
    arrange: bool = False
    previous: Previous | None = None

    @classmethod
    def of(
        cls,
        *,
        alternatives: int = 0,
        require: Iterable[str] = (),
        forbid: Iterable[str] = (),
        names: Mapping[str, str] | None = None,
        temperature: float | None = None,
        seed: int = 0,
        style: str | None = None,
        language: str | None = None,
        writer: str | None = None,
        writer_model: str | None = None,
        send_photos: bool = False,
        about: str | None = None,
        voice: str | None = None,
        sentences: Mapping[int, str] | None = None,
        previous: Story | Previous | Mapping[str, Any] | None = None,
        redo: Iterable[int] = (),
        pick: int | None = None,
        arrange: bool = False,
    ) -> "Request":
        """Check the options of `Storyteller.tell`, which describes them."""
        if pick is not None and pick < 1:
            raise InputError(f"At least 1 photo must be picked, not {pick}.")
        if previous is not None and not isinstance(previous, Previous):
            previous = Previous.read(previous.as_json() if isinstance(previous, Story) else previous)
        if (numbers := list(redo)) and previous is None:
            raise InputError("A redo needs the previous story: --from story.json, or `previous`.")
        kept = previous.direction if previous else Direction()
        wording = (
            alternatives,
            require,
            (*kept.forbid, *([forbid] if isinstance(forbid, str) else forbid)),
            kept.names | dict(names or {}),
            temperature,
            seed,
        )
        endpoint, tone = (
            Endpoint.of(writer, writer_model, send_photos),
            (style or kept.style, language or kept.language),
        )
        wishes = Wishes.of(*wording, *tone, endpoint, about or kept.about, voice or kept.voice, sentences)
        return cls(previous.keeping(wishes, numbers) if previous else wishes, pick, arrange, previous)

    def telling(
        self, bundle: "Bundle", photos: Iterable[PhotoSource] | PhotoSource, pictures: bool = False
    ) -> "Telling":
        """Arrange a folder or a list of photos, ready to be told."""
        from storymine.albums.arranging import folder_album, listed_album  # these import torch and SciPy
        from storymine.telling.chapters import Telling
        from storymine.telling.narration import embedder

        bundle.writer.refuse_unmet(self.wishes)
        given = [photos] if isinstance(photos, str | bytes | os.PathLike | Image.Image) else photos
        listed = [Photo.of(photo, number) for number, photo in enumerate(given, 1)]
        only, embed = listed[0].source if len(listed) == 1 else None, embedder(bundle.evidence.values())
        folder = only if isinstance(only, Path) and only.is_dir() else None
        if self.previous:
            album = self.previous.album(folder or listed)
        elif folder:
            album = folder_album(folder, self.pick, embed)
        else:
            album = listed_album(listed, self.pick, embed, self.arrange)
        return Telling(bundle, album, self.wishes, self.previous, pictures)
