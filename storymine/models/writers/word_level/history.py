"""An encoding of the earlier sentences, for a decoder that starts each sentence from a fresh state."""

import torch
from torch import Tensor, nn


class History(nn.Module):
    """W [m of the previous sentence; the mean of m over all earlier ones], where m pools word embeddings.

    Pooling needs no recurrence over the story, so training still processes all sentences at once.
    """

    def __init__(self, embedding: int, hidden: int) -> None:
        super().__init__()
        self.project = nn.Linear(2 * embedding, hidden, bias=False)

    def forward(self, words: Tensor, present: Tensor, places: Tensor) -> Tensor:
        """[P, hidden], from embedded sentences [P, T, embedding], their mask [P, T] and `Batch.places`."""
        # Dividing by the root of the length, not the length, keeps the norm of a single embedding.
        scale = present.sum(1, keepdim=True).clamp(min=1).sqrt().to(words)
        means = (words * present[..., None]).sum(1) / scale
        longest, places = int(places.max()) + 1, places.to(words.device)[:, None]
        rows = torch.arange(len(words), device=words.device)[:, None]
        back = torch.arange(1, longest + 1, device=words.device)
        earlier = means[(rows - back).clamp(min=0)] * (back <= places)[..., None]
        return self.project(torch.cat([earlier[:, 0], earlier.sum(1) / places.clamp(min=1)], -1))
