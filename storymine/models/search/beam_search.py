"""Beam search over all sentences and beams at once."""

import torch
from torch import Tensor

from storymine.models.search.cursor import Cursor, next_words
from storymine.text.vocabulary import END

_BLOCK = 64


def largest(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """A faster `topk` along the last axis: it searches only the blocks that have the largest maxima."""
    size, device = values.shape[-1], values.device
    whole = size // _BLOCK * _BLOCK
    if whole <= count * _BLOCK:
        return values.topk(min(count, size))
    blocks = values[..., :whole].unflatten(-1, (-1, _BLOCK)).amax(-1).topk(count).indices
    within = (blocks[..., None] * _BLOCK + torch.arange(_BLOCK, device=device)).flatten(-2)
    places = torch.cat([within, torch.arange(whole, size, device=device).expand(*values.shape[:-1], -1)], -1)
    found, chosen = values.gather(-1, places).topk(count)
    return found, places.gather(-1, chosen)


@torch.inference_mode()
def beam_search(cursor: Cursor, beam: int, max_tokens: int) -> list[list[int]]:
    """Find the best wording of each of the cursor's sentences, in 1 to `max_tokens` known words.

    The beam shrinks by one whenever a hypothesis ends, so a sentence's search is over once `beam` have
    ended. Of those, the one with the highest log probability per token (END included) wins.
    """
    count, device = cursor.sentences, cursor.device
    best = torch.full((count, max_tokens + 1), END, device=device)
    best_score = torch.full((count,), -torch.inf, device=device)

    rows = torch.arange(count, device=device)  # the sentences that are still being written
    places = torch.full((count, 1), beam, device=device)
    origins = rows[:, None]  # each hypothesis's parent, among the live ones that the cursor holds
    scores = torch.zeros(count, 1, device=device)
    history = torch.full((count, 1, 1), END, device=device)
    for length in range(1, max_tokens + 2):
        going = scores.isfinite().nonzero(as_tuple=True)
        log_probabilities = next_words(cursor, history[:, :, -1][going], origins[going], length, max_tokens)
        origins = torch.zeros_like(origins).index_put_(going, torch.arange(len(going[0]), device=device))

        # A hypothesis that has ended keeps zeros here, and its score of minus infinity.
        steps, words = (
            found.new_zeros(*scores.shape, found.shape[1]).index_put_(going, found)
            for found in largest(log_probabilities, beam)
        )
        candidates = (scores[:, :, None] + steps).flatten(1)
        scores, chosen = candidates.topk(min(beam, candidates.shape[1]))
        scores[torch.arange(scores.shape[1], device=device) >= places] = -torch.inf
        each = torch.arange(len(rows), device=device)
        parents = (each[:, None], chosen // words.shape[-1])
        written = words.flatten(1).gather(1, chosen)
        origins, history = origins[parents], torch.cat([history[parents], written[:, :, None]], -1)

        ended = (history[:, :, -1] == END) & scores.isfinite()
        score, winner = torch.where(ended, scores / length, -torch.inf).max(1)
        better = score > best_score[rows]
        best_score[rows[better]] = score[better]
        best[rows[better], :length] = history[each, winner][better, 1:]
        scores[ended] = -torch.inf
        places = places - ended.sum(1, keepdim=True)

        live = scores.isfinite().any(1).nonzero()[:, 0]
        if not len(live):
            break
        if len(live) < len(rows):
            rows, places, origins, scores, history = (
                part[live] for part in (rows, places, origins, scores, history)
            )
    return [sentence[: sentence.index(END)] for sentence in best.tolist()]
