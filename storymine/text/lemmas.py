"""The words of a sentence that can become concepts."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

_CONTENT_TAGS = {"NOUN", "PROPN", "VERB", "ADJ", "ADV"}
# Auxiliaries say nothing of a photo, and the other two are VIST's stand-ins for names.
_EMPTY = {"be", "have", "do", "get", "location", "organization"}
# spaCy would split off the brackets and keep "male". A pronoun keeps the sentence's grammar and is dropped.
_PERSON = re.compile(r"\[(?:male|female)\]")


def content_lemmas(sentences: Sequence[str], model: str) -> Iterator[set[str]]:
    """The lemmas of each sentence's nouns, verbs, adjectives and adverbs, by the spaCy pipeline `model`."""
    for tagged in _tagger(model).pipe((_PERSON.sub("someone", text) for text in sentences), batch_size=128):
        lemmas = {token.lemma_.lower() for token in tagged if token.pos_ in _CONTENT_TAGS}
        yield {lemma for lemma in lemmas if lemma.isalpha()} - _EMPTY


@cache
def _tagger(model: str) -> Any:
    import spacy

    return spacy.load(model, exclude=["parser", "ner", "senter"])
