"""The word-level vocabulary, which maps words to token ids."""

from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from storymine.text.placeholders import PERSON, bracketed, unbracketed

END, UNKNOWN, NO_CONCEPT = 0, 1, 2
"""END also starts a sentence. NO_CONCEPT is what a photo without concepts attends to."""
_RESERVED = 3


class Vocabulary:
    """Token ids for the words that a decoder can write, followed by those that it only reads as concepts.

    A lemma can be a concept though sentences seldom have that form: it needs an embedding but no logit.
    `lemmas` maps each written word to its lemma, where the two differ. `nouns` has the words that are mostly
    tagged as nouns, and `cliches` the commonest trigrams that end in a noun.
    Placeholders are stored in brackets. With `bare_placeholders`, `decode` spells them as VIST does.
    """

    def __init__(
        self,
        written: Sequence[str],
        concept_only: Sequence[str] = (),
        lemmas: Mapping[str, str] | None = None,
        nouns: Iterable[str] = (),
        cliches: Iterable[str] = (),
        bare_placeholders: bool = False,
    ) -> None:
        self.cliches, self.bare_placeholders = list(cliches), bare_placeholders
        self.lemmas, self.nouns = dict(lemmas or {}), frozenset(nouns)
        self.written = list(written)
        self.concept_only = list(concept_only)
        self._words = [*written, *concept_only]
        self.inputs_by_word = {word: number for number, word in enumerate(self._words, _RESERVED)}

    @classmethod
    def from_stored(cls, stored: dict[str, Any], format_version: int) -> "Vocabulary":
        """Load a stored vocabulary.

        Format version 1 kept VIST's bare placeholders. Such a vocabulary is recognised by its [male] or
        [female].
        """
        if format_version == 1 and any(map(PERSON.fullmatch, stored["written"])):
            spelt = bracketed(stored["written"])
            cliches = [" ".join(bracketed(phrase.split())) for phrase in stored["cliches"]]
            stored = stored | {"written": spelt, "cliches": cliches, "bare_placeholders": True}
        return cls(**stored)

    @property
    def outputs(self) -> int:
        """The number of tokens that have a logit."""
        return _RESERVED + len(self.written)

    @property
    def inputs(self) -> int:
        """The number of tokens that have an embedding."""
        return self.outputs + len(self.concept_only)

    @property
    def stored(self) -> dict[str, object]:
        """The constructor's arguments, as JSON."""
        return {
            "written": self.written,
            "concept_only": self.concept_only,
            "lemmas": self.lemmas,
            "nouns": sorted(self.nouns),
            "cliches": self.cliches,
            "bare_placeholders": self.bare_placeholders,
        }

    def lemma_numbers(self) -> list[int]:
        """Return, for each output token, the id of the input token that stands for its lemma."""
        by_lemma = self._by_lemma()
        return [*range(_RESERVED), *(by_lemma[self.lemmas.get(word, word)] for word in self.written)]

    def encode_labels(self, words: Iterable[str]) -> tuple[int, ...]:
        """Encode words as `encode_concepts` does, but let an inflected form stand in for a missing lemma."""
        by_lemma = self._by_lemma()
        return tuple(by_lemma[word] for word in words if word in by_lemma)

    def _by_lemma(self) -> ChainMap[str, int]:
        inflected = {lemma: self.inputs_by_word[word] for word, lemma in self.lemmas.items()}
        return ChainMap(self.inputs_by_word, inflected)

    def are_nouns(self) -> list[bool]:
        """Return, for each output token, whether it is a noun."""
        return [False] * _RESERVED + [word in self.nouns for word in self.written]

    def encode_concepts(self, words: Iterable[str]) -> tuple[int, ...]:
        """Return the ids of the words. Words outside the vocabulary have no embedding, and are skipped."""
        return tuple(self.inputs_by_word[word] for word in words if word in self.inputs_by_word)

    def tokens(self, numbers: Iterable[int]) -> list[str]:
        return [self._words[number - _RESERVED] for number in numbers]

    def decode(self, numbers: Iterable[int]) -> str:
        """Return the sentence for scoring, with placeholders spelt as in the training stories."""
        tokens = self.tokens(numbers)
        return " ".join(map(unbracketed, tokens) if self.bare_placeholders else tokens)

    def number(self, word: str) -> int | None:
        """Return the word's token id, or None if a decoder cannot write the word."""
        number = self.inputs_by_word.get(word, self.outputs)
        return number if number < self.outputs else None
