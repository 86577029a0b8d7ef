"""The chat that asks a language model for an album's story."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

import yaml
from pydantic import BaseModel

from storymine.models.writers.language.completion import Message

TITLE = "Title:"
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
    title: str


class Prompt(BaseModel, frozen=True):
    instructions: str
    examples: tuple[Example, ...]

    def messages(
        self, occasion: str | None, photos: Sequence[str], directions: Sequence[str]
    ) -> list[Message]:
        """`photos` has the notes on each photo, and `directions` a sentence for each of the user's wishes."""
        chat = [{"role": "system", "content": self.instructions}]
        for each in self.examples:
            lines = zip([*openings(each.photos), TITLE], [*each.sentences, each.title], strict=True)
            story = (f"{opening} {plain(text)}" for opening, text in lines)
            chat.append({"role": "user", "content": _notes(each.occasion, each.photos, ())})
            chat.append({"role": "assistant", "content": "\n".join(story)})
        return [*chat, {"role": "user", "content": _notes(occasion, photos, directions)}]


@cache
def shipped_prompt() -> Prompt:
    return Prompt.model_validate(yaml.safe_load((files(__package__) / "prompt.yaml").read_bytes()))


def directions(
    names: Mapping[str, str], forbidden: Sequence[str], style: str | None, language: str | None
) -> list[str]:
    lines = [f"{_NAMED[kind]} is called {name}. Use that name." for kind, name in names.items()]
    lines += [f"Do not use these words: {', '.join(forbidden)}."] if forbidden else []
    lines += [f"Style: {style}."] if style else []
    return lines + ([f"Write the story and its title in {language}."] if language else [])


def openings(photos: Sequence[str]) -> list[str]:
    """Each line of the answer repeats its photo's notes, which keeps its sentence to that photo."""
    return [f"{number}. ({plain(notes)})" for number, notes in enumerate(photos, 1)]


def plain(text: str) -> str:
    """Text on one line, and without the brackets in which chat models write their special tokens."""
    return " ".join(re.sub(r"[<>|｜\[\]\x00-\x1f]", " ", text).split())


def _notes(occasion: str | None, photos: Sequence[str], directions: Sequence[str]) -> str:
    heading = [f"Occasion: {plain(occasion)}"] if occasion else []
    return "\n".join(
        [*heading, *(f"{n}. {plain(notes)}" for n, notes in enumerate(photos, 1)), *map(plain, directions)]
    )
