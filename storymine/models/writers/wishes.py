"""A user's constraints on a story: required and forbidden words, names, alternatives and sampling."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from storymine.errors import InputError
from storymine.text.placeholders import checked_names
from storymine.text.tokens import drop_punctuation, normalise

MAX_ALTERNATIVES = 20
MAX_REQUIRED = 20
MAX_TEMPERATURE = 10


@dataclass(frozen=True)
class Endpoint:
    """An OpenAI-compatible server whose model writes in place of the storyteller's own."""

    url: str
    model: str
    sends_photos: bool = False

    @classmethod
    def of(cls, url: str | None, model: str | None, sends_photos: bool) -> "Endpoint | None":
        if not (url or model or sends_photos):
            return None
        if not (url and model and url.lower().startswith(("http://", "https://"))):
            raise InputError(
                "A writer by URL needs both its address and its model's name, as in "
                "--writer http://localhost:11434/v1 --writer-model llama3.1"
            )
        return cls(url, model, sends_photos)


@dataclass(frozen=True)
class Wishes:
    alternatives: int = 0
    required: tuple[str, ...] = ()
    """Words and phrases that the story must have, as the user wrote them."""
    forbidden: tuple[str, ...] = ()
    names: Mapping[str, str] = field(default_factory=dict)
    """The name to write for `male`, `female`, `location` or `organization`."""
    temperature: float | None = None
    """None keeps the model's `decoding.temperature`."""
    seed: int = 0
    style: str | None = None
    language: str | None = None
    """None is English."""
    endpoint: Endpoint | None = None

    @classmethod
    def of(
        cls,
        alternatives: int,
        require: Iterable[str],
        forbid: Iterable[str],
        names: Mapping[str, str],
        temperature: float | None = None,
        seed: int = 0,
        style: str | None = None,
        language: str | None = None,
        endpoint: Endpoint | None = None,
    ) -> "Wishes":
        """Check a user's wishes. Each of `require` and `forbid` may list several, separated by commas."""
        if not 0 <= (temperature or 0) <= MAX_TEMPERATURE or not 0 <= seed < 2**63:
            raise InputError(
                f"The temperature goes from 0 to {MAX_TEMPERATURE}, and the seed from 0 to 2⁶³ − 1."
            )
        required, forbidden = _phrases(require), _phrases(forbid)
        if not 0 <= alternatives <= MAX_ALTERNATIVES or len(distinct_words(required)) > MAX_REQUIRED:
            raise InputError(
                f"The limits are {MAX_ALTERNATIVES} alternatives and {MAX_REQUIRED} required words."
            )
        if both := set(distinct_words(required)) & set(distinct_words(forbidden)):
            raise InputError(f"{min(both)!r} is both required and forbidden.")
        return cls(
            alternatives,
            required,
            forbidden,
            checked_names(names),
            temperature,
            seed,
            style,
            language,
            endpoint,
        )

    def unmet(self, story: str, alternatives: Sequence[str]) -> Iterator[str]:
        """Yield a note for each required phrase that the story lacks, and for too few alternatives."""
        for phrase in self.required:
            if " " in (words := _plain(phrase)) and f" {words} " not in f" {_plain(story)} ":
                yield f"The story has the words of “{phrase}”, but not as one phrase."
        if len(alternatives) < self.alternatives:
            yield f"The model found {len(alternatives)} of the {self.alternatives} alternatives asked for."


def distinct_words(phrases: Iterable[str]) -> list[str]:
    """The phrases' tokens in lower case, without punctuation or repeats."""
    return list(dict.fromkeys(word for phrase in phrases for word in _plain(phrase).split()))


def plurals(words: Iterable[str]) -> set[str]:
    """Every form that a regular English plural of the words could have."""
    return {
        form
        for word in words
        for form in (f"{word}s", f"{word}es", re.sub("y$", "ies", word))
        if form != word
    }


def _plain(text: str) -> str:
    return drop_punctuation(normalise(text))


def _phrases(texts: Iterable[str]) -> tuple[str, ...]:
    listed = [texts] if isinstance(texts, str) else texts
    # As in the tokeniser, a comma between two digits belongs to a number.
    return tuple(filter(None, (x.strip() for text in listed for x in re.split(r"(?<!\d),|,(?!\d)", text))))
