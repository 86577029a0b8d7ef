"""Relevance: how many of a story's head nouns are in its photos' captions (SGEmb, section 5.3)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from statistics import fmean

import numpy as np

from storymine.errors import InputError
from storymine.evaluation.human_row import Systems, with_humans
from storymine.readers.glove import Vectors, read_glove
from storymine.text.parses import parse
from storymine.text.sentences import split_sentences

MIN_COSINE = 0.85


@dataclass(frozen=True)
class Relevance:
    sequences: int
    """The number of sequences with a caption for every photo. Only these are measured."""
    method: str
    """A description of the criterion by which two head nouns match."""
    figures: dict[str, dict[str, float]]
    """Maps each system to its `matches_per_story` and `matches`, as means over seeds."""


def measure_relevance(
    systems: Systems, humans: Sequence[str], captions: Sequence[Sequence[Sequence[str]]], glove: Path | None
) -> Relevance:
    """Measure each system and then the human stories. `captions[i][p]` are those of photo p of item i."""
    if len(captions) != len(humans):
        raise InputError(f"There are captions for {len(captions):,} items and stories for {len(humans):,}.")
    kept = [item for item, photos in enumerate(captions) if photos and all(photos)]
    if not kept:
        raise InputError(
            f"Relevance needs a caption for every photo of a sequence, and none of the {len(captions):,} "
            "has that. Give the captions of these photos, such as VIST's description-in-isolation file."
        )
    nouns = {
        name: [_head_nouns([stories[item]] for item in kept) for stories in seeds]
        for name, seeds in with_humans(systems, humans).items()
    }
    captioned = _head_nouns(chain.from_iterable(captions[item]) for item in kept)
    vectors = _unit_vectors(glove, set().union(*captioned, *chain(*chain(*nouns.values())))) if glove else {}
    figures = {}
    for name, seeds in nouns.items():
        totals = (sum(_matches(*pair, vectors) for pair in zip(x, captioned, strict=True)) for x in seeds)
        matches = fmean(totals)
        figures[name] = {"matches_per_story": matches / len(kept), "matches": matches}
    method = f"equal lemmas, or GloVe cosine ≥ {MIN_COSINE} ({glove.name})" if glove else "equal lemmas"
    return Relevance(len(kept), method, figures)


def _head_nouns(groups: Iterable[Iterable[str]]) -> list[set[str]]:
    """The head nouns of each group of texts."""
    split = [[sentence for text in texts for sentence in split_sentences(text)] for texts in groups]
    parses = parse(chain.from_iterable(split))
    return [{noun for sentence in sentences for noun in parses[sentence].head_nouns} for sentences in split]


def _unit_vectors(glove: Path, nouns: set[str]) -> Vectors:
    vectors = read_glove(glove, nouns)
    if nouns and not vectors:
        raise InputError(f"{glove} has none of the nouns, such as {min(nouns)!r}. Give English vectors.")
    return {noun: vector / np.linalg.norm(vector) for noun, vector in vectors.items() if vector.any()}


def _matches(written: set[str], captioned: set[str], vectors: Vectors) -> int:
    unmatched = [vectors[noun] for noun in written - captioned if noun in vectors]
    targets = [vectors[noun] for noun in captioned if noun in vectors]
    near = (np.inner(unmatched, targets) >= MIN_COSINE).any(axis=1).sum() if unmatched and targets else 0
    return len(written & captioned) + int(near)
