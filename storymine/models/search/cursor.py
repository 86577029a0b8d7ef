"""What a search needs of any decoder."""

from typing import Protocol

import torch
from torch import Tensor

from storymine.text.vocabulary import END, NO_CONCEPT, UNKNOWN


class Cursor(Protocol):
    """A decoder's state for some partial hypotheses. It starts with an empty one for each sentence."""

    sentences: int
    device: torch.device

    def advance(self, words: Tensor, parents: Tensor) -> Tensor:
        """Replace the hypotheses by H new ones: hypothesis `parents[i]` followed by `words[i]`.

        The first words are END. Returns the log probabilities [H, outputs] of the next words, which the
        caller may modify.
        """


def next_words(cursor: Cursor, words: Tensor, parents: Tensor, length: int, max_tokens: int) -> Tensor:
    """Advance to word number `length` (from 1). Unknown words, and empty or overlong sentences, get −∞."""
    log_probabilities = cursor.advance(words, parents)
    log_probabilities[:, [UNKNOWN, NO_CONCEPT]] = -torch.inf
    if length == 1:
        log_probabilities[:, END] = -torch.inf
    elif length > max_tokens:
        log_probabilities[:, END + 1 :] = -torch.inf
    return log_probabilities
