"""The check of a sentence against its photo: as a whole, and word by word."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from storymine.text.plain_words import is_plain, root
from storymine.vision.seen.scoring import WordScorer, doubt_of

_WORD = re.compile(r"[^\W\d_]+")
# A word is taken for a noun if it ends a phrase that one of these words begins.
_NOUN_PHRASE = re.compile(r"\b(?:an?|the|some|of|my|our|his|her|their|its) (?:[\w-]+ ){0,2}$", re.IGNORECASE)
_DOUBT_BEFORE_SCORING, _LEAST_DOUBT, _MOST_DOUBT_OF_OTHERS = 0.7, 0.2, 0.8


class Claim(NamedTuple):
    """Words of a sentence that its photo may not bear out."""

    start: int
    end: int
    """Places in the sentence's characters."""
    text: str
    doubt: float
    """0 for what is plainly there. From 1, the words are a guess."""


class Check:
    """It checks sentences about one album, whose photos have the embeddings `vectors`."""

    def __init__(self, scorer: WordScorer, vectors: np.ndarray) -> None:
        self._scorer, self._vectors, self._scores = scorer, vectors, scorer.scores(vectors)
        self._word_scores: dict[str, np.ndarray] = {}

    def matches(self, place: int, sentences: Sequence[str]) -> np.ndarray:
        """Each sentence's log-odds of being the caption of the photo at `place`."""
        return self._logits(sentences)[place]

    def best_places(self, phrase: str) -> np.ndarray:
        """The photos' places, with the one that matches a phrase best first."""
        return np.argsort(-self._logits([f"a photo of {phrase}."])[:, 0])

    def score_words(self, sentences: Iterable[str], given: str) -> None:
        """Score the sentences' words that the vocabulary lacks. Each costs a pass of the text encoder."""
        words = {x[0].lower() for sentence in sentences for x in self._unlisted(sentence, given)}
        if new := sorted(words - self._word_scores.keys()):
            scores = self._logits([f"a photo of {word}." for word in new])
            self._word_scores |= zip(new, scores.T, strict=True)

    def claims(self, place: int, sentence: str, given: str) -> Iterator[Claim]:
        """Yield what a sentence claims. `given` is text whose words need no evidence, such as its notes.

        A word that `score_words` has not met gets the doubt that such words have on average.
        """
        for mention, doubt in self._scorer.doubts(sentence, self._scores[place], self._scores):
            if not _roots(given).issuperset(_roots(mention.text)):
                yield Claim(mention.start, mention.end, mention.text, doubt)
        for word in self._unlisted(sentence, given):
            scores = self._word_scores.get(word[0].lower())
            doubt = _DOUBT_BEFORE_SCORING if scores is None else max(_LEAST_DOUBT, doubt_of(scores[place]))
            # The network knows verbs and adjectives less well than nouns, so they are never called guesses.
            limit = np.inf if _is_noun(word) else _MOST_DOUBT_OF_OTHERS
            yield Claim(*word.span(), word[0], min(doubt, limit))

    def _unlisted(self, sentence: str, given: str) -> Iterator[re.Match[str]]:
        mentions, known = list(self._scorer.vocabulary.mentions(sentence)), _roots(given)
        for word in _WORD.finditer(sentence):
            is_mentioned = any(each.start <= word.start() < each.end for each in mentions)
            if not (is_mentioned or is_plain(word[0]) or root(word[0]) in known):
                yield word

    def _logits(self, texts: Sequence[str]) -> np.ndarray:
        return self._scorer.model.logits(self._vectors, self._scorer.model.embed(texts))


def _roots(text: str) -> set[str]:
    return set(map(root, _WORD.findall(text)))


def _is_noun(word: re.Match[str]) -> bool:
    following = re.match(r"[ -]([^\W\d_]+)", word.string[word.end() :])
    ends_phrase = not following or is_plain(following[1])
    is_inflected = word[0].endswith(("ed", "ing"))
    return ends_phrase and not is_inflected and _NOUN_PHRASE.search(word.string[: word.start()]) is not None
