"""The words of a sentence that can become concepts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from storymine.text.placeholders import BARE, KINDS, for_spacy

_CONTENT_TAGS = {"NOUN", "PROPN", "VERB", "ADJ", "ADV"}
_AUXILIARIES = {"be", "have", "do", "get"}  # they say nothing of a photo
# spaCy would split off the brackets and keep "male". A pronoun keeps the grammar, and is no content word.
_PLACEHOLDER = re.compile("|".join(map(re.escape, KINDS)))


def content_lemmas(sentences: Sequence[str], model: str, bare_placeholders: bool) -> Iterator[set[str]]:
    """Yield the lemmas of each sentence's nouns, verbs, adjectives and adverbs, by spaCy's `model`."""
    dropped = _AUXILIARIES.union(BARE if bare_placeholders else ())
    texts = (_PLACEHOLDER.sub("someone", text) for text in sentences)
    for tagged in _tagger(model).pipe(texts, batch_size=128):
        lemmas = {token.lemma_.lower() for token in tagged if token.pos_ in _CONTENT_TAGS}
        yield {lemma for lemma in lemmas if lemma.isalpha()} - dropped


def word_forms(sentences: Iterable[Sequence[str]], model: str) -> tuple[dict[str, str], set[str]]:
    """Return each word's commonest lemma, if that differs from it, and the words that are mostly nouns."""
    from spacy.tokens import Doc

    tagger = _tagger(model)
    lemmas: dict[str, Counter[str]] = defaultdict(Counter)
    as_noun: Counter[str] = Counter()
    texts = ((Doc(tagger.vocab, list(map(for_spacy, words))), words) for words in sentences)
    for tagged, words in tagger.pipe(texts, as_tuples=True, batch_size=128):
        for token, word in zip(tagged, words, strict=True):
            if word.isalpha() and word not in _AUXILIARIES:
                lemmas[token.text][token.lemma_.lower()] += 1
                as_noun[token.text] += token.pos_ in ("NOUN", "PROPN")
    commonest = {word: counts.most_common(1)[0][0] for word, counts in lemmas.items()}
    nouns = {word for word, counts in lemmas.items() if 2 * as_noun[word] >= counts.total()}
    return {word: lemma for word, lemma in commonest.items() if lemma != word}, nouns


@cache
def _tagger(model: str) -> Any:
    import spacy

    return spacy.load(model, exclude=["parser", "ner", "senter"])
