"""An earlier story, of which some sentences are to be written again."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, ValidationError

from storymine.albums.album import Album, LeftOut, Photo, require_count
from storymine.counts import counted
from storymine.errors import InputError
from storymine.models.writers.wishes import Wishes
from storymine.schemas import MAX_PHOTOS


class Direction(BaseModel):
    """The options that carry over from a story to its revisions."""

    about: str | None = None
    voice: str | None = None
    style: str | None = None
    language: str | None = None
    names: dict[str, str] = {}
    forbid: list[str] = []

    @classmethod
    def of(cls, wishes: Wishes) -> Self:
        texts = {name: getattr(wishes, name) for name in ("about", "voice", "style", "language")}
        return cls(**texts, names=dict(wishes.names), forbid=list(wishes.forbidden))


class _Photo(BaseModel):
    path: str
    sentence: str = Field(pattern=r"\S")
    guesses: list[str] = []


class _Chapter(BaseModel):
    title: str | None = None
    photos: list[int] = Field(min_length=1, max_length=MAX_PHOTOS)


class _LeftOut(BaseModel):
    path: str
    reason: str
    detail: str = ""


class Previous(BaseModel):
    """What is read of a story's JSON document. A user may have edited its sentences and titles."""

    photos: list[_Photo] = Field(min_length=1)
    title: str | None = None
    chapters: list[_Chapter] = []
    """A document of an earlier release has none."""
    left_out: list[_LeftOut] = []
    order: str = "given"
    direction: Direction = Direction()

    @classmethod
    def read(cls, document: Mapping[str, Any], origin: object = "The previous story") -> Self:
        try:
            previous = cls.model_validate(document)
        except ValidationError as error:
            fault = error.errors()[0]
            where = ".".join(map(str, fault["loc"]))
            raise InputError(
                f"{origin} is not one album's story as `tell --json` prints it: {where}: {fault['msg']}."
            ) from None
        require_count(count := len(previous.photos), origin)
        if not previous.chapters and count <= MAX_PHOTOS:
            previous.chapters = [_Chapter(title=previous.title, photos=list(range(count)))]
        if [place for chapter in previous.chapters for place in chapter.photos] != list(range(count)):
            raise InputError(
                f"{origin} has chapters that do not list its {counted(count, 'photo')} once each, in order."
            )
        return previous

    def album(self, given: Path | Sequence[Photo]) -> Album:
        """The same photos in the same chapters, found in a folder or among listed photos."""
        paths = [each.path for each in self.photos]
        if isinstance(given, Path):
            photos = [Photo.of(given / Path(path).name) for path in paths]
        elif all(map((named := {photo.name: photo for photo in given}).get, paths)):
            photos = [named[path] for path in paths]
        elif len(photos := list(given)) != len(paths):
            told = counted(len(paths), "photo")
            raise InputError(f"The previous story has {told}, and not these {len(photos):,}.")
        chapters = [[photos[place] for place in chapter.photos] for chapter in self.chapters]
        return Album(chapters, self.order, [LeftOut(**each.model_dump()) for each in self.left_out])

    def keeping(self, wishes: Wishes, redo: Collection[int]) -> Wishes:
        """Fix every sentence but those numbered, from 1, in `redo`. The user's fixed sentences prevail."""
        if outside := [number for number in redo if not 1 <= number <= len(self.photos)]:
            raise InputError(
                f"There is no sentence {outside[0]} to redo: the story has {len(self.photos):,}."
            )
        if both := [number for number in redo if number - 1 in wishes.fixed]:
            raise InputError(f"Sentence {both[0]} is both fixed and to be redone. Choose one.")
        kept = {place: each.sentence for place, each in enumerate(self.photos)}
        redone = {number - 1: kept.pop(number - 1) for number in set(redo)}
        return replace(wishes, fixed=kept | dict(wishes.fixed), redone=redone, has_title=True)
