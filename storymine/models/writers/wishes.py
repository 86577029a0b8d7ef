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
MAX_CHARACTERS = 500
VOICES = ("we", "i", "they")
# Thai, Japanese and Chinese put no space between words.
UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]")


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
    about: str | None = None
    """What the user says of the album."""
    mentions: tuple[str, ...] = ()
    """The names in `about` that the story should still use. Unlike required words, none is forced."""
    voice: str | None = None
    """One of `VOICES`. None leaves it to the writer."""
    fixed: Mapping[int, str] = field(default_factory=dict)
    """Sentences that are kept word for word, by their photos' places from 0."""
    redone: Mapping[int, str] = field(default_factory=dict)
    """Earlier sentences, by place, from which the new ones must differ."""
    has_title: bool = False
    """Whether the title is settled, so that none need be written."""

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
        about: str | None = None,
        voice: str | None = None,
        sentences: Mapping[int, str] | None = None,
    ) -> "Wishes":
        """Check a user's wishes. Each of `require` and `forbid` may list several, separated by commas.

        `sentences` are numbered from 1.
        """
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
        about, voice = " ".join((about or "").split()) or None, (voice or "").strip().lower() or None
        if voice not in (None, *VOICES):
            raise InputError(f"The voice is one of {', '.join(VOICES)}, not {voice!r}.")
        fixed = {number - 1: " ".join(text.split()) for number, text in (sentences or {}).items()}
        if not all(fixed.values()):
            raise InputError("A fixed sentence is empty. Give its text, or leave its photo out.")
        if max(map(len, [about or "", style or "", *fixed.values()])) > MAX_CHARACTERS:
            raise InputError(
                f"A sentence, a style and what a story is about have up to {MAX_CHARACTERS} characters."
            )
        if both := set(distinct_words(fixed.values())) & set(distinct_words(forbidden)):
            raise InputError(f"{min(both)!r} is both in a fixed sentence and forbidden.")
        mentions = tuple(
            x
            for x in proper_names(about or "")
            if not set(distinct_words([x])) & set(distinct_words(forbidden))
        )
        wording = alternatives, required, forbidden, checked_names(names), temperature, seed, style, language
        return cls(*wording, endpoint, about, mentions, voice, fixed)

    def unmet(self, story: str, alternatives: Sequence[str]) -> Iterator[str]:
        """Yield a note for each required phrase that the story lacks, and for too few alternatives."""
        for phrase in self.required:
            if " " in (words := _plain(phrase)) and f" {words} " not in f" {_plain(story)} ":
                yield f"The story has the words of “{phrase}”, but not as one phrase."
        if len(alternatives) < self.alternatives:
            yield f"The model found {len(alternatives)} of the {self.alternatives} alternatives asked for."


def numbered_sentences(pairs: Iterable[str]) -> dict[int, str]:
    """Parse texts such as `3=We swam.`"""
    found: dict[int, str] = {}
    for number, _, text in (pair.partition("=") for pair in pairs):
        if not re.fullmatch(r"\s*[0-9]{1,9}\s*", number):
            raise InputError('A fixed sentence needs its number, as in 3="We swam at last."')
        if found.setdefault(int(number), text) != text:
            raise InputError(f"Sentence {int(number)} is given twice. Keep one.")
    return found


def named_kinds(pairs: Iterable[str]) -> dict[str, str]:
    """Parse texts such as `female=Ann`."""
    found: dict[str, str] = {}
    for kind, _, name in (pair.partition("=") for pair in pairs):
        if found.setdefault(kind.lower(), name) != name:
            raise InputError("Two names are of one kind, and a story has one of each. Keep one.")
    return found


def proper_names(text: str) -> list[str]:
    """Runs of capitalised words. A lone first word, as in "Summer at home", is none."""
    words = r"[^\W\d_]+(?:-[^\W\d_]+)*"
    marked = re.sub(words, lambda x: x[0] if x[0][0].isupper() and x[0] != "I" else "\0", text)
    runs = list(re.finditer(rf"{words}(?: {words})*", marked))

    def is_name(run: re.Match[str]) -> bool:
        return (
            bool(run.start()) or bool(re.match(r"['’]s\b|,| and | & ", text[len(run[0]) :])) or " " in run[0]
        )

    names = (re.sub(r"^(?:Our|My|The|An?) ", "", text_run[0]) for text_run in filter(is_name, runs))
    return list(dict.fromkeys(names))


def has_phrase(text: str, phrase: str) -> bool:
    """Whether a text has a phrase as whole words, in any case."""
    phrase = " ".join(phrase.split())
    if UNSPACED.search(text):
        return phrase.lower() in text.lower()
    return re.search(rf"(?<!\w){re.escape(phrase)}(?!\w)", text, re.IGNORECASE) is not None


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
