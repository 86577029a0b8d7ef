"""The story so far, for a decoder that writes each sentence from a fresh state."""

import torch
from torch import Tensor, nn


class History(nn.Module):
    """W [mean word of the last sentence; mean of that over all earlier sentences], as [P, hidden].

    Means need no recurrence over the story, so training still does all sentences at once.
    """

    def __init__(self, embedding: int, hidden: int) -> None:
        super().__init__()
        self.project = nn.Linear(2 * embedding, hidden, bias=False)

    def forward(self, words: Tensor, present: Tensor, places: Tensor) -> Tensor:
        """From embedded sentences [P, T, embedding], their mask [P, T], and their `Batch.places`."""
        # Scaled by the root of their number, which keeps the size of a single word.
        means = (words * present[..., None]).sum(1) / present.sum(1, keepdim=True).clamp(min=1).sqrt().to(
            words
        )
        longest, places = int(places.max()) + 1, places.to(words.device)[:, None]
        rows = torch.arange(len(words), device=words.device)[:, None]
        back = torch.arange(1, longest + 1, device=words.device)
        earlier = means[(rows - back).clamp(min=0)] * (back <= places)[..., None]
        return self.project(torch.cat([earlier[:, 0], earlier.sum(1) / places.clamp(min=1)], -1))
