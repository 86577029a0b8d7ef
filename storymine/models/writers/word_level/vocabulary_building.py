"""The writer's vocabulary, from its training stories."""

from collections import Counter
from collections.abc import Iterator
from math import ceil

import numpy as np

from storymine.errors import InputError
from storymine.models.writers.protocol import TrainingStories
from storymine.store.downloads.resources import spacy_model
from storymine.text.lemmas import word_forms
from storymine.text.placeholders import unbracketed
from storymine.text.vocabulary import Vocabulary

_EXAMPLES_PER_WORD = 5
_CLICHES, _STORIES_FOR_CLICHES = 20, 20_000


def story_vocabulary(stories: TrainingStories, min_count: int) -> Vocabulary:
    counts = Counter(word for words in _sentences(stories) for word in words)
    written = {word for word, count in counts.items() if count >= min_count}
    if not written:
        raise InputError(f"No word occurs {min_count} times in training. Lower text.min_count.")
    concepts: set[str] = set()
    for numbers in stories.chunks() if "concepts" in stories.columns else ():
        found = stories.albums(numbers, ["concepts"]).photos["concepts"]
        concepts.update(found.flatten().field("word").unique().to_pylist())
    in_order = sorted(sorted(written), key=unbracketed if stories.bare_placeholders else str)
    return Vocabulary(in_order, sorted(concepts - written), bare_placeholders=stories.bare_placeholders)


def add_word_forms(stories: TrainingStories, vocabulary: Vocabulary) -> None:
    """Tag a few sentences for each word, so that a stored model knows its nouns and lemmas without spaCy."""
    lemmas, nouns = word_forms(_examples(stories, vocabulary), spacy_model())
    vocabulary.lemmas = {word: lemmas[word] for word in vocabulary.written if word in lemmas}
    vocabulary.nouns = frozenset(nouns.intersection(vocabulary.written))
    count = len(stories.lengths)
    sample = map(str.split, stories.sentences(np.arange(0, count, ceil(count / _STORIES_FOR_CLICHES))))
    phrases = Counter(
        " ".join(phrase)
        for words in sample
        for phrase in zip(words, words[1:], words[2:], strict=False)
        if phrase[-1] in vocabulary.nouns
        and all(word.isalpha() and vocabulary.number(word) for word in phrase)
    )
    vocabulary.cliches = [phrase for phrase, _ in phrases.most_common(_CLICHES)]


def _examples(stories: TrainingStories, vocabulary: Vocabulary) -> Iterator[list[str]]:
    """Yield the first sentences in which each written word occurs."""
    wanted = Counter(dict.fromkeys(vocabulary.written, _EXAMPLES_PER_WORD))
    for words in _sentences(stories):
        if any(wanted[word] > 0 for word in words):
            wanted.subtract(set(words))
            yield words


def _sentences(stories: TrainingStories) -> Iterator[list[str]]:
    return (sentence.split() for numbers in stories.chunks() for sentence in stories.sentences(numbers))
