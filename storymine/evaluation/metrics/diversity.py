"""How varied a system's words and phrases are, beside the human stories (SGEmb, sections 5.1 and 5.2)."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from storymine.evaluation.human_row import Systems, with_humans
from storymine.evaluation.metrics.repetition import Sentence, bare_sentences, repetition_figures
from storymine.evaluation.metrics.zipf import zipf_coefficient
from storymine.text.parses import PHRASE_KINDS, WORD_CLASSES, parse
from storymine.text.sentences import split_sentences


@dataclass(frozen=True)
class Diversity:
    figures: dict[str, float | None]
    """Each figure's mean over the seeds for which it is defined, or None if there is no such seed."""
    frequencies: dict[str, list[int]]
    """The first seed's frequencies in rank order, under the key of the Zipf coefficient fitted to them."""


def measure_diversity(
    systems: Systems, humans: Sequence[str], training_sentences: Collection[str] | None
) -> dict[str, Diversity]:
    """Measure each system and then the human stories. Every list has one tokenised story for each item."""
    training = {sentence for text in training_sentences or () for sentence in bare_sentences(text)}
    measured = {}
    for name, seeds in with_humans(systems, humans).items():
        each = [_measure(stories, training) for stories in seeds]
        means = {key: _mean(seed.figures[key] for seed in each) for key in each[0].figures}
        measured[name] = Diversity(means, each[0].frequencies)
    return measured


def _measure(stories: Sequence[str], training: Collection[Sentence]) -> Diversity:
    frequencies = _frequencies([sentence for story in stories for sentence in split_sentences(story)])
    coefficients = {key: zipf_coefficient(counts) for key, counts in frequencies.items()}
    return Diversity(coefficients | repetition_figures(stories, training), frequencies)


def _frequencies(sentences: Sequence[str]) -> dict[str, list[int]]:
    parses = parse(sentences)
    words = Counter(word for sentence in sentences for word in parses[sentence].words)
    phrases = Counter(phrase for sentence in sentences for phrase in parses[sentence].phrases)
    counts = {
        **{f"zipf_words_{kind}": _counts_of(words, kind) for kind in WORD_CLASSES},
        "zipf_words_all": Counter(token for sentence in sentences for token in sentence.split()).values(),
        **{f"zipf_phrases_{kind}": _counts_of(phrases, kind) for kind in PHRASE_KINDS},
        "zipf_phrases_all": phrases.values(),
    }
    return {key: sorted(values, reverse=True) for key, values in counts.items()}


def _counts_of(counts: Counter[tuple[str, str]], wanted: str) -> Iterable[int]:
    return [count for (kind, _), count in counts.items() if kind == wanted]


def _mean(values: Iterable[float | None]) -> float | None:
    defined = [value for value in values if value is not None]
    return fmean(defined) if defined else None
