"""The chat that asks a language model for an album's story."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files

import yaml
from pydantic import BaseModel

from storymine.models.writers.language.completion import Message
from storymine.models.writers.wishes import Wishes

TITLE = "Title:"
_UNCLEAR = "a moment"
_VOICES = {
    "we": 'Tell it as "we". Never say "I" or "my".',
    "i": 'Tell it as "I". Never say "we" or "our".',
    "they": 'Tell it about them, in the third person. Never say "I", "my", "we" or "our".',
}
_NAMED = {
    "male": "The man or boy",
    "female": "The woman or girl",
    "location": "The place",
    "organization": "The group",
}


class Example(BaseModel, frozen=True):
    occasion: str | None
    photos: tuple[str, ...]
    """The notes on each photo."""
    sentences: tuple[str, ...]
    title: str | None = None

    def messages(self) -> list[Message]:
        lines = [*zip(openings(self.photos), self.sentences, strict=True), (TITLE, self.title)]
        story = "\n".join(f"{opening} {plain(text)}" for opening, text in lines if text)
        return [_notes(self.occasion, self.photos, ()), {"role": "assistant", "content": story}]


class Prompt(BaseModel, frozen=True):
    instructions: str
    examples: tuple[Example, ...]
    nearest: tuple[Example, ...] = ()
    """Further examples that were chosen for one album."""

    def messages(
        self, occasion: str | None, photos: Sequence[str], directions: Sequence[str]
    ) -> tuple[list[Message], list[Message]]:
        """The messages that all albums share, and this album's own.

        `photos` has the notes on each photo, and `directions` a sentence for each of the user's wishes.
        """
        shared, own = (
            [x for each in told for x in each.messages()] for told in (self.examples, self.nearest)
        )
        system = {"role": "system", "content": self.instructions}
        return [system, *shared], [*own, _notes(occasion, photos, directions)]


@cache
def shipped_prompt() -> Prompt:
    return Prompt.model_validate(yaml.safe_load((files(__package__) / "prompt.yaml").read_bytes()))


def directions(wishes: Wishes) -> list[str]:
    lines = [f"{_NAMED[kind]} is called {name}. Use that name." for kind, name in wishes.names.items()]
    lines += [f"Do not use these words: {', '.join(wishes.forbidden)}."] if wishes.forbidden else []
    lines += ["Use the occasion and its names in the story."] if wishes.about else []
    lines += [_VOICES[wishes.voice]] if wishes.voice else []
    lines += [f"Style: {wishes.style}."] if wishes.style else []
    return lines + ([f"Write the story and its title in {wishes.language}."] if wishes.language else [])


def joined(words: Iterable[str]) -> str:
    """The notes on one photo."""
    return "; ".join(words) or _UNCLEAR


def openings(photos: Sequence[str]) -> list[str]:
    """Each line of the answer repeats its photo's notes, which keeps its sentence to that photo."""
    return [f"{number}. ({plain(notes)})" for number, notes in enumerate(photos, 1)]


def plain(text: str) -> str:
    """Text on one line, and without the brackets in which chat models write their special tokens."""
    return " ".join(re.sub(r"[<>|｜\[\]\x00-\x1f]", " ", text).split())


def _notes(occasion: str | None, photos: Sequence[str], directions: Sequence[str]) -> Message:
    heading = [f"Occasion: {plain(occasion)}"] if occasion else []
    lines = [
        *heading,
        *(f"{n}. {plain(notes)}" for n, notes in enumerate(photos, 1)),
        *map(plain, directions),
    ]
    return {"role": "user", "content": "\n".join(lines)}
