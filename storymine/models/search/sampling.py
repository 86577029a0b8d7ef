"""Sentences drawn at random (nucleus sampling: Holtzman et al., 2020)."""

import torch
from torch import Generator

from storymine.conf.settings import Steering
from storymine.models.search.cursor import Cursor, next_words
from storymine.text.vocabulary import END


@torch.inference_mode()
def sample(
    cursor: Cursor, candidates: int, max_tokens: int, settings: Steering, random: Generator
) -> list[list[int]]:
    """Sample `candidates` wordings of each sentence, and keep the one with the highest score per token."""
    count, device = cursor.sentences * candidates, cursor.device
    drawn, totals = torch.full((count, max_tokens + 2), END, device=device), torch.zeros(count, device=device)
    live = torch.arange(count, device=device)
    parents = live // candidates
    for length in range(1, max_tokens + 2):
        scores = next_words(cursor, drawn[live, length - 1], parents, length, max_tokens)
        # A sentence ends if every word is banned.
        scores[:, END] = torch.where(scores.amax(1).isfinite(), scores[:, END], 0)
        probabilities, order = (scores / settings.temperature).softmax(-1).sort(descending=True)
        probabilities[probabilities.cumsum(1) - probabilities >= settings.top_p] = 0
        words = order.gather(1, probabilities.multinomial(1, generator=random))
        drawn[live, length] = words[:, 0]
        totals[live] += scores.gather(1, words)[:, 0]
        parents = (words[:, 0] != END).nonzero()[:, 0]
        if not len(live := live[parents]):
            break
    best = (totals / ((drawn != END).sum(1) + 1)).view(-1, candidates).argmax(1)
    chosen = drawn[best + torch.arange(0, count, candidates, device=device), 1:]
    return [sentence[: sentence.index(END)] for sentence in chosen.tolist()]
