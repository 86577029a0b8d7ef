"""Lexically constrained beam search for one sentence (grid beam search: Hokamp and Liu, 2017)."""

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
    """Return candidates for the cursor's one sentence, the best first, or none if the words cannot fit.

    Hypotheses compete only with those that lack as many required words. In one beam, those that postpone an
    unlikely word would crowd out those that already have it.
    """
    live, ended = [_Hypothesis(0.0, (), 0)], []
    for length in range(max_tokens + 1):
        pairs = [(each.words[-1] if each.words else END, each.parent) for each in live]
        steps = cursor.advance(*torch.tensor(pairs, device=cursor.device).T)
        steps[:, [UNKNOWN, NO_CONCEPT, *forbidden]] = -torch.inf
        beams: dict[int, list[_Hypothesis]] = {}
        for parent, (each, step) in enumerate(zip(live, steps, strict=True)):
            missing = required.difference(each.words)
            likely = step.topk(min(beam + 1, len(step))).indices.tolist() if length < max_tokens else [END]
            for word in {*likely, *missing}:
                still, total = len(missing - {word}), each.log_probability + step[word].item()
                fits = length and not missing if word == END else length + still < max_tokens
                if fits and total > -torch.inf:
                    beams.setdefault(still, []).append(_Hypothesis(total, (*each.words, word), parent))
        kept = [each for group in beams.values() for each in sorted(group, reverse=True)[:beam]]
        ended += [
            Candidate(each.log_probability / (length + 1), each.words[:-1])
            for each in kept
            if each.words[-1] == END
        ]
        live = [each for each in kept if each.words[-1] != END]
        # A longer search finds loops of likely words, whose mean score beats that of any real sentence.
        if len(ended) >= beam * (1 + 2 * len(required)) or not live:
            break
    return sorted(ended, reverse=True)
