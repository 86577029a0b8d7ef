"""The noun phrases of a story that a photo could show."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from storymine.store.downloads.resources import spacy_model
from storymine.text.placeholders import BARE, SOMEONE, for_spacy
from storymine.text.sentences import split_sentences

# Common heads that no photo can bear out or contradict. The list is model-written.
_ABSTRACT = """
    time day week weekend month year hour minute moment today yesterday tomorrow tonight morning afternoon
    evening beginning start end rest part lot bit couple bunch kind type sort variety number one thing stuff
    way fun blast joy love excitement happiness surprise success luck memory experience life idea chance
    reason plan story event occasion place area side front middle top background foreground distance
    picture photo image shot scene view
"""
_UNSEEN_HEADS = {*_ABSTRACT.split(), *BARE, SOMEONE}


def noun_phrases(stories: Sequence[str]) -> list[list[str]]:
    """Return each tokenised story's distinct noun phrases, such as `big birthday cake`.

    A phrase is a common noun with the adjectives, nouns and numbers before it. Names, pronouns and abstract
    nouns head none.
    """
    pipeline = _pipeline()
    from spacy.tokens import Doc

    sentences = sorted({sentence for story in stories for sentence in split_sentences(story)}, key=len)
    parsed = pipeline.pipe(Doc(pipeline.vocab, list(map(for_spacy, each.split()))) for each in sentences)
    phrases = {sentence: list(_phrases(tokens)) for sentence, tokens in zip(sentences, parsed, strict=True)}
    return [
        list(dict.fromkeys(phrase for sentence in split_sentences(story) for phrase in phrases[sentence]))
        for story in stories
    ]


def _phrases(tokens: Any) -> Iterator[str]:
    for chunk in tokens.noun_chunks:
        head = chunk.root
        if head.pos_ == "NOUN" and head.lemma_ not in _UNSEEN_HEADS:
            modifiers = (each for each in head.lefts if each.dep_ in ("amod", "compound", "nummod"))
            start = min((each.left_edge.i for each in modifiers), default=head.i)
            yield tokens[start : head.i + 1].text


@cache
def _pipeline() -> Any:
    model = spacy_model()  # before the import, since its error says how to install spaCy
    import spacy

    return spacy.load(model, exclude=["ner", "senter"])
