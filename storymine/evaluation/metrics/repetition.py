"""How far stories repeat each other, themselves and the training text. Punctuation does not count."""

from collections.abc import Collection, Sequence

from storymine.evaluation.metrics.ngrams import ORDERS
from storymine.text.sentences import split_sentences
from storymine.text.tokens import drop_punctuation

Sentence = tuple[str, ...]


def bare_sentences(text: str) -> list[Sentence]:
    """Split a text into sentences of words, without punctuation. Empty sentences are dropped."""
    sentences = (drop_punctuation(sentence).split() for sentence in split_sentences(text))
    return [tuple(words) for words in sentences if words]


def repetition_figures(stories: Sequence[str], training: Collection[Sentence]) -> dict[str, float | None]:
    """Return distinct-n, repetition and copying rates, pooled over the stories. None means undefined."""
    by_story = [bare_sentences(story) for story in stories]
    sentences = [sentence for story in by_story for sentence in story]
    return {
        **{f"distinct_{n}": _distinct(sentences, n) for n in range(1, ORDERS + 1)},
        "repetition_within": _within(sentences),
        "repetition_between": _between(by_story),
        "copied": _share([sentence in training for sentence in sentences]) if training else None,
    }


def _distinct(sentences: Sequence[Sentence], n: int) -> float | None:
    grams = [gram for sentence in sentences for gram in _grams(sentence, n)]
    return len(set(grams)) / len(grams) if grams else None


def _within(sentences: Sequence[Sentence]) -> float | None:
    """The share of trigrams that came earlier in the same sentence."""
    trigrams = [_grams(sentence, 3) for sentence in sentences]
    total = sum(map(len, trigrams))
    return sum(len(grams) - len(set(grams)) for grams in trigrams) / total if total else None


def _between(stories: Sequence[Sequence[Sentence]]) -> float | None:
    """Of the trigrams after a story's first sentence, the share that an earlier sentence of it has."""
    repeats: list[bool] = []
    for story in stories:
        earlier: set[Sentence] = set()
        for place, sentence in enumerate(story):
            trigrams = _grams(sentence, 3)
            if place:
                repeats.extend(gram in earlier for gram in trigrams)
            earlier.update(trigrams)
    return _share(repeats)


def _grams(sentence: Sentence, n: int) -> list[Sentence]:
    return [sentence[start : start + n] for start in range(len(sentence) - n + 1)]


def _share(flags: Sequence[bool]) -> float | None:
    return sum(flags) / len(flags) if flags else None
