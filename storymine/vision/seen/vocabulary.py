"""The words that photos are scored against, and where a sentence mentions them."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from importlib.resources import files
from typing import Literal, NamedTuple

import yaml
from pydantic import BaseModel

from storymine.store.lineage import fingerprint

Kind = Literal["occasions", "people", "places", "actions", "things", "pictures"]
_CAPTIONS = {"actions": "a photo of people {}.", "pictures": "{}."}
_LONGEST_MENTION = 5


class Entry(BaseModel, frozen=True):
    kind: Kind
    phrase: str
    synonyms: tuple[str, ...] = ()
    only_at: str | None = None
    """The occasion without which a weak score for this entry is not believed."""
    is_plain: bool = False
    """Whether it is an action that says so little that it is safe at a low score."""
    is_unlikely: bool = False
    """Whether it must beat the other entries of its kind by a margin."""

    @property
    def caption(self) -> str:
        """The text that the image-text model scores."""
        if self.phrase == "no people":
            return "a photo with no people in it."
        return _CAPTIONS.get(self.kind, "a photo of {}.").format(self.phrase)


class Contradiction(BaseModel, frozen=True):
    words: tuple[str, ...]
    by: tuple[str, ...]
    """Phrases of the kind `people`."""


class Mention(NamedTuple):
    start: int
    end: int
    """Places in the sentence's characters."""
    text: str
    entries: list[int]
    """The numbers of the entries of which any one would bear it out."""


class Vocabulary(BaseModel, frozen=True):
    """An entry's number is its channel. A stored model holds its own copy, so the shipped list may change."""

    entries: tuple[Entry, ...]
    contradictions: tuple[Contradiction, ...]

    def with_things(self, phrases: Sequence[str]) -> "Vocabulary":
        known = {stems(entry.phrase) for entry in self.entries}
        added = {stems(x): Entry(kind="things", phrase=" ".join(x.split())) for x in phrases if stems(x)}
        entries = (*self.entries, *(entry for key, entry in added.items() if key not in known))
        return Vocabulary(entries=entries, contradictions=self.contradictions)

    def numbers(self, kind: Kind) -> list[int]:
        return [number for number, entry in enumerate(self.entries) if entry.kind == kind]

    def mentions(self, sentence: str) -> Iterator[Mention]:
        """Yield the words of a sentence that a photo could bear out, with the entries that would."""
        return _found(sentence, self._by_stems)

    def named(self, text: str) -> list[int]:
        """The distinct entries that a text names by their own phrases or synonyms, in its order."""
        return list(dict.fromkeys(mention.entries[0] for mention in _found(text, self._by_name)))

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.model_dump())

    @cached_property
    def _by_name(self) -> dict[tuple[str, ...], list[int]]:
        forms = [(form, n) for n, each in enumerate(self.entries) for form in (each.phrase, *each.synonyms)]
        return {stems(form): [number] for form, number in reversed(forms)}

    @cached_property
    def _by_stems(self) -> dict[tuple[str, ...], list[int]]:
        index: dict[tuple[str, ...], list[int]] = {}
        for number, entry in enumerate(self.entries):
            if entry.kind == "people":
                index[stems(entry.phrase)] = list(self._compatible(entry.phrase))
            else:
                for form in (entry.phrase, *entry.synonyms):
                    index.setdefault(stems(form), []).append(number)
        for number, entry in enumerate(self.entries):
            # "A birthday cake" also bears out "cake".
            for stem in stems(entry.phrase) if entry.kind != "people" else ():
                if (stem,) in index and number not in index[stem,]:
                    index[stem,].append(number)
        for each in self.contradictions:
            allowed = [x for x in self.numbers("people") if self.entries[x].phrase not in each.by]
            index |= {stems(word): allowed for word in each.words}
        return {key: numbers for key, numbers in index.items() if numbers}

    def _compatible(self, phrase: str) -> Iterator[int]:
        """A count of people is borne out by its own entry. The words of vaguer phrases are checked alone."""
        if phrase.startswith(("two", "three")):
            yield from (x for x in self.numbers("people") if self.entries[x].phrase == phrase)


def _found(text: str, index: dict[tuple[str, ...], list[int]]) -> Iterator[Mention]:
    """Yield the phrases of the index that a text has, preferring the longest: "hot dogs" mentions no dog."""
    words, start = list(re.finditer(r"[^\W_]+", text)), 0
    stemmed = tuple(_stem(word[0]) for word in words)
    while start < len(words):
        for end in range(min(len(words), start + _LONGEST_MENTION), start, -1):
            if found := index.get(stemmed[start:end]):
                span = words[start].start(), words[end - 1].end()
                yield Mention(*span, text[slice(*span)], found)
                break
        start = end


@cache
def shipped_vocabulary() -> Vocabulary:
    listed = yaml.safe_load((files(__package__) / "vocabulary.yaml").read_bytes())
    contradictions, plain, unlikely = map(listed.pop, ("contradictions", "plain_actions", "unlikely"))
    only_at = {phrase: occasion for occasion, phrases in listed.pop("only_at").items() for phrase in phrases}
    entries = tuple(
        Entry(
            kind=kind,
            phrase=phrase,
            synonyms=tuple(others),
            only_at=only_at.get(phrase),
            is_plain=phrase in plain,
            is_unlikely=phrase in unlikely,
        )
        for kind, lines in listed.items()
        for phrase, *others in (line.split("/") for line in lines)
    )
    return Vocabulary(entries=entries, contradictions=contradictions)


def stems(phrase: str) -> tuple[str, ...]:
    """A phrase's words in lower case, without a leading article and without plural endings."""
    return tuple(map(_stem, re.findall(r"[^\W_]+", re.sub(r"(?i)^\s*(an?|the) ", "", phrase))))


def _stem(word: str) -> str:
    """One form for singular and plural. "Puppy", "puppies", "cookie" and "cookies" all end in "ie"."""
    singular = re.sub(r"(?<=[cs]h)es$|(?<=x)es$|(?<=ss)es$|(?<!s)s$", "", word.lower())
    return re.sub(r"(?<=[^aeiou])y$", "ie", singular) if len(word) > 3 else word.lower()
