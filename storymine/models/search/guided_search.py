"""Beam search for one sentence that must hold some words and avoid others (Hokamp and Liu, 2017)."""

from collections.abc import Collection
from typing import NamedTuple

import torch

from storymine.models.search.cursor import Cursor
from storymine.text.vocabulary import END, NO_CONCEPT, UNKNOWN


class Candidate(NamedTuple):
    score: float
    """The log probability per token, END included."""
    words: tuple[int, ...]


class _Hypothesis(NamedTuple):
    log_probability: float
    words: tuple[int, ...]
    parent: int


@torch.inference_mode()
def guided_search(
    cursor: Cursor,
    beam: int,
    max_tokens: int,
    required: frozenset[int] = frozenset(),
    forbidden: Collection[int] = (),
) -> list[Candidate]:
    """Sentences from a cursor of one, the best first. None if the required words do not fit.

    Each number of required words still owed has a beam of its own, or hypotheses that put an unlikely word
    off would crowd out those that have paid for it.
    """
    live, ended = [_Hypothesis(0.0, (), 0)], []
    for length in range(max_tokens + 1):
        pairs = [(each.words[-1] if each.words else END, each.parent) for each in live]
        steps = cursor.advance(*torch.tensor(pairs, device=cursor.device).T)
        steps[:, [UNKNOWN, NO_CONCEPT, *forbidden]] = -torch.inf
        beams: dict[int, list[_Hypothesis]] = {}
        for parent, (each, step) in enumerate(zip(live, steps, strict=True)):
            owed = required.difference(each.words)
            likely = step.topk(min(beam + 1, len(step))).indices.tolist() if length < max_tokens else [END]
            for word in {*likely, *owed}:
                still, total = len(owed - {word}), each.log_probability + step[word].item()
                fits = length and not owed if word == END else length + still < max_tokens
                if fits and total > -torch.inf:
                    beams.setdefault(still, []).append(_Hypothesis(total, (*each.words, word), parent))
        kept = [each for rivals in beams.values() for each in sorted(rivals, reverse=True)[:beam]]
        ended += [
            Candidate(each.log_probability / (length + 1), each.words[:-1])
            for each in kept
            if each.words[-1] == END
        ]
        live = [each for each in kept if each.words[-1] != END]
        # Left to run on, the search finds loops of likely words whose mean beats any sound sentence's.
        if len(ended) >= beam * (1 + 2 * len(required)) or not live:
            break
    return sorted(ended, reverse=True)
