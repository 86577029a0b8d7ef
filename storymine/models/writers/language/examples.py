"""The user's own stories as examples: which are kept with a model, and which are shown for an album."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from storymine.models.writers.language.notes import Notes
from storymine.models.writers.language.prompt import Example, joined
from storymine.models.writers.protocol import TrainingStories
from storymine.store.arrays.matrices import Columns
from storymine.text.plain_words import is_plain, root
from storymine.text.prose import as_prose
from storymine.text.sensitive import SENSITIVE

MOST_KEPT, _MOST_READ = 1000, 20_000
_PHOTOS, _TOKENS = range(2, 9), range(5, 21)
_LEAST_COSINE, _LEAST_FOLLOWING = 0.2, 0.4


class Library:
    def __init__(self, examples: Sequence[Example]) -> None:
        self.examples = examples

    @classmethod
    def of(cls, stories: TrainingStories, notes_of: Callable[[Columns, Sequence[str]], Notes]) -> "Library":
        """Keep the stories that follow their notes best, since others would teach the writer to invent."""
        ranked = sorted(_usable(stories, notes_of), key=_following, reverse=True)
        distinct = {each.photos: each for each in reversed(ranked) if _following(each) >= _LEAST_FOLLOWING}
        return cls(sorted(distinct.values(), key=_following, reverse=True)[:MOST_KEPT])

    def nearest(self, notes: Notes, count: int) -> tuple[Example, ...]:
        """The examples whose notes share the most with an album's, by TF-IDF cosine, the nearest last."""
        wanted = self._vector(_terms(notes.occasion, list(map(joined, notes.photos))))
        cosines = [
            sum(weight * each.get(term, 0) for term, weight in wanted.items()) for each in self._vectors
        ]
        best = np.argsort(cosines, kind="stable")[::-1][:count][::-1]
        return tuple(self.examples[place] for place in best if cosines[place] >= _LEAST_COSINE)

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(term for each in self.examples for term in _terms(each.occasion, each.photos))

    @cached_property
    def _vectors(self) -> list[dict[str, float]]:
        return [self._vector(_terms(each.occasion, each.photos)) for each in self.examples]

    def _vector(self, terms: Sequence[str]) -> dict[str, float]:
        weights = {term: math.log(1 + len(self.examples) / (1 + self._counts[term])) for term in terms}
        length = math.hypot(*weights.values()) or 1
        return {term: weight / length for term, weight in weights.items()}


def _usable(
    stories: TrainingStories, notes_of: Callable[[Columns, Sequence[str]], Notes]
) -> Iterator[Example]:
    """Yield short stories in whole sentences, without placeholders or words that the writer may not use."""
    numbers = np.flatnonzero(np.isin(stories.lengths, _PHOTOS))
    for number in numbers[:: 1 + len(numbers) // _MOST_READ, None]:
        sentences = stories.sentences(number)
        tokens = [sentence.split() for sentence in sentences]
        is_clean = "[" not in "".join(sentences) and all(map(SENSITIVE.isdisjoint, tokens))
        if is_clean and all(map(_is_sentence, tokens)):
            notes = notes_of(stories.albums(number).photos, sentences)
            photos, prose = tuple(map(joined, notes.photos)), tuple(map(as_prose, sentences))
            yield Example(occasion=notes.occasion, photos=photos, sentences=prose)


def _is_sentence(tokens: Sequence[str]) -> bool:
    """Whether it is one whole sentence of moderate length, about the day and not about its photo."""
    is_whole = len(tokens) in _TOKENS and tokens[-1] in ".!" and "." not in tokens[:-1]
    return is_whole and "picture of" not in " ".join(tokens)


def _following(example: Example) -> float:
    """The share of the story's concrete words that its notes account for."""
    known = found = 0
    for notes, sentence in zip(example.photos, example.sentences, strict=True):
        given, words = _concrete(f"{example.occasion or ''} {notes}"), _concrete(sentence)
        known, found = known + len(words & given), found + len(words)
    return known / (found + 1)


def _concrete(text: str) -> set[str]:
    words = "".join(x if x.isalpha() else " " for x in text).split()
    return {root(word) for word in words if not is_plain(word)}


def _terms(occasion: str | None, photos: Sequence[str]) -> list[str]:
    return sorted(
        {occasion or "", *(term for notes in photos for term in notes.split("; "))} - {"", joined([])}
    )
