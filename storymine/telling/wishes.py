"""What a user asks of a story's wording."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from storymine.errors import InputError
from storymine.text.placeholders import KINDS, NOUNS, SOMEONE, checked_names
from storymine.text.tokens import drop_punctuation, normalise
from storymine.text.vocabulary import Vocabulary

MAX_ALTERNATIVES = 20
MAX_REQUIRED = 20
MAX_TEMPERATURE = 10


@dataclass(frozen=True)
class Wishes:
    alternatives: int
    required: tuple[int, ...]
    forbidden: frozenset[int]
    names: Mapping[str, str]
    temperature: float | None = None
    """None keeps the model's own."""
    seed: int = 0
    phrases: tuple[str, ...] = ()
    """What was required, as the user wrote it."""

    @classmethod
    def of(
        cls,
        vocabulary: Vocabulary,
        alternatives: int,
        require: Iterable[str],
        forbid: Iterable[str],
        names: Mapping[str, str],
        temperature: float | None = None,
        seed: int = 0,
    ) -> "Wishes":
        if not 0 <= (temperature or 0) <= MAX_TEMPERATURE or not 0 <= seed < 2**63:
            raise InputError(
                f"The temperature goes from 0 to {MAX_TEMPERATURE}, and the seed from 0 to 2⁶³ − 1."
            )
        require = [require] if isinstance(require, str) else list(require)
        names, wanted, unwanted = checked_names(names), _words(require), set(_words(forbid))
        if not 0 <= alternatives <= MAX_ALTERNATIVES or len(wanted) > MAX_REQUIRED:
            raise InputError(
                f"The limits are {MAX_ALTERNATIVES} alternatives and {MAX_REQUIRED} required words."
            )
        if both := unwanted.intersection(wanted):
            raise InputError(f"{min(both)!r} is both required and forbidden.")
        unwanted |= {word + ending for word in unwanted for ending in ("s", "es")}.difference(wanted)
        for token, kind in KINDS.items():
            shown = (
                _words([names[kind]])
                if kind in names
                else [NOUNS[kind], SOMEONE if token.endswith("male]") else "the"]
            )
            if unwanted.intersection(shown):
                unwanted.add(token)
        # A name that the user gave is required through its placeholder. A word of two names goes to the
        # one that is more fully asked for.
        named = [
            (len(set(words) & set(wanted)) / len(words), number, words)
            for token, kind in KINDS.items()
            if (number := vocabulary.number(token)) and (words := _words([names.get(kind, "")]))
        ]
        by_name = {word: number for _, number, words in sorted(named) for word in words}
        required = dict.fromkeys(by_name.get(word) or _number(vocabulary, word) for word in wanted)
        forbidden = frozenset(filter(None, map(vocabulary.number, unwanted)))
        phrases = tuple(phrase.strip() for text in require for phrase in text.split(",") if phrase.strip())
        return cls(alternatives, tuple(required), forbidden, names, temperature, seed, phrases)


def _words(texts: Iterable[str]) -> list[str]:
    listed = [texts] if isinstance(texts, str) else texts
    return list(dict.fromkeys(word for text in listed for word in drop_punctuation(normalise(text)).split()))


def _number(vocabulary: Vocabulary, word: str) -> int:
    if (number := vocabulary.number(word)) is None:
        if vocabulary.number(f"[{word}]"):
            raise InputError(f"{word!r} stands for a name, and is never shown. Give one, and require that.")
        near = difflib.get_close_matches(word, vocabulary.written, n=3)
        advice = f" It knows {', '.join(near)}." if near else ""
        raise InputError(
            f"This model cannot write {word!r}, which its training stories seldom or never had.{advice}"
        )
    return number
