"""What a search needs of any decoder."""

from typing import Protocol

import torch
from torch import Tensor

from storymine.text.vocabulary import END, NO_CONCEPT, UNKNOWN


class Cursor(Protocol):
    """Hypotheses in the writing. At first there is an empty one for each sentence, and its word is END."""

    sentences: int
    device: torch.device

    def advance(self, words: Tensor, parents: Tensor) -> Tensor:
        """Replace the hypotheses by H new ones: each of `parents`, followed by its one of `words`.

        Gives the log probabilities [H, outputs] of their next words, which the caller may change.
        """


def next_words(cursor: Cursor, words: Tensor, parents: Tensor, length: int, max_tokens: int) -> Tensor:
    """`advance` for the word at `length`, from 1, of sentences that have 1 to `max_tokens` known words."""
    log_probabilities = cursor.advance(words, parents)
    log_probabilities[:, [UNKNOWN, NO_CONCEPT]] = -torch.inf
    if length == 1:
        log_probabilities[:, END] = -torch.inf
    elif length > max_tokens:
        log_probabilities[:, END + 1 :] = -torch.inf
    return log_probabilities
