"""A storyteller's vocabulary, from its training stories."""

from collections import Counter
from collections.abc import Iterator
from math import ceil

import numpy as np

from storymine.errors import InputError
from storymine.store.resources import spacy_model
from storymine.text.lemmas import word_forms
from storymine.text.placeholders import unbracketed
from storymine.text.vocabulary import Vocabulary
from trainer.corpus import Corpus

_EXAMPLES = 5
_CLICHES, _STORIES_FOR_CLICHES = 20, 20_000


def story_vocabulary(corpus: Corpus) -> Vocabulary:
    words, settings, stories = corpus.words, corpus.plan.settings, corpus.splits["train"]
    counts, is_concept = np.zeros(len(words), np.int64), np.zeros(len(words), bool)
    for photos, sentences in map(stories.take, stories.chunks()):
        counts += np.bincount(sentences.values, minlength=len(words))
        is_concept[corpus.concepts(photos.values).values] = True
    least = settings.text.min_count
    written = {words[place] for place in np.flatnonzero(counts >= least)}
    if not written:
        raise InputError(f"No word occurs {least} times in training. Lower text.min_count.")
    concepts = {words[place] for place in np.flatnonzero(is_concept)}
    bare = not corpus.follow_vist.isdisjoint(settings.data.train)
    in_order = sorted(sorted(written), key=unbracketed if bare else str)
    vocabulary = Vocabulary(in_order, sorted(concepts - written), bare_placeholders=bare)
    if settings.concepts.scores:  # only then does training itself need them
        add_word_forms(corpus, vocabulary)
    return vocabulary


def add_word_forms(corpus: Corpus, vocabulary: Vocabulary) -> None:
    """Tag a few sentences for each word, so that a stored model knows its nouns and lemmas without spaCy."""
    if corpus.plan.settings.model != "baseline" and not vocabulary.nouns:
        lemmas, nouns = word_forms(_examples(corpus, vocabulary), spacy_model())
        vocabulary.lemmas = {word: lemmas[word] for word in vocabulary.written if word in lemmas}
        vocabulary.nouns = frozenset(nouns.intersection(vocabulary.written))
        vocabulary.cliches = _cliches(corpus, vocabulary)


def _cliches(corpus: Corpus, vocabulary: Vocabulary) -> list[str]:
    stories = corpus.splits["train"]
    sentences = stories.take(np.arange(0, len(stories), ceil(len(stories) / _STORIES_FOR_CLICHES)))[1]
    counts: Counter[str] = Counter()
    for numbers in np.split(sentences.values, sentences.offsets[1:-1]):
        words = [corpus.words[number] for number in numbers]
        counts.update(
            " ".join(phrase)
            for phrase in zip(words, words[1:], words[2:], strict=False)
            if phrase[-1] in vocabulary.nouns
            and all(word.isalpha() and vocabulary.number(word) for word in phrase)
        )
    return [phrase for phrase, _ in counts.most_common(_CLICHES)]


def _examples(corpus: Corpus, vocabulary: Vocabulary) -> Iterator[list[str]]:
    stories = corpus.splits["train"]
    wanted = np.array([_EXAMPLES * bool(vocabulary.number(word)) for word in corpus.words])
    for _, sentences in map(stories.take, stories.chunks()):
        for words in np.split(sentences.values, sentences.offsets[1:-1]):
            if (wanted[words] > 0).any():
                wanted[words] -= 1
                yield [corpus.words[word] for word in words]
