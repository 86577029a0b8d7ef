"""Semantic attention: the decoder's attention over a photo's concepts."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from storymine.models.own_classes import own_class


class ConceptMemory(NamedTuple):
    keys: Tensor
    """[hidden, U]"""
    values: Tensor
    """[U, embedding]"""


class ConceptAttention(nn.Module):
    """VSCMR's equations 10 to 12: a = softmax(hᵀ U E s / √hidden), c = tanh(W Σ aᵢ E sᵢ + b).

    The weights sum to one, so W and b can be applied to each concept before the time loop. All sentences
    attend over the batch's distinct concepts under a mask, which makes a step two plain matrix products.
    """

    def __init__(self, embedding: int, hidden: int) -> None:
        super().__init__()
        self.bilinear = nn.Linear(embedding, hidden, bias=False)
        self.value = nn.Linear(embedding, embedding)

    def remember(self, embedded: Tensor) -> ConceptMemory:
        """Compute keys and values from the embeddings [U, embedding] of the batch's concepts."""
        keys = self.bilinear(embedded).T / self.bilinear.out_features**0.5
        return ConceptMemory(keys, self.value(embedded))

    def forward(self, state: Tensor, memory: ConceptMemory, mask: Tensor) -> Tensor:
        """c [N, embedding], from decoder outputs [N, hidden] and the mask [N, U] of their concepts."""
        return torch.tanh(self.weights(state, memory, mask) @ memory.values)

    def weights(self, state: Tensor, memory: ConceptMemory, mask: Tensor) -> Tensor:
        return torch.where(mask, state @ memory.keys, -torch.inf).softmax(-1)


class OwnConceptAttention(ConceptAttention):
    """A researcher's `Class(query_width, key_width)`.

    A call with (query [N, query_width], keys [N, M, key_width]) gives scores [N, M].
    """

    def __init__(self, path: str, embedding: int, hidden: int) -> None:
        super().__init__(embedding, hidden)
        del self.bilinear
        self.own = own_class(path)(hidden, embedding)

    def remember(self, embedded: Tensor) -> ConceptMemory:
        return ConceptMemory(embedded.T, self.value(embedded))

    def weights(self, state: Tensor, memory: ConceptMemory, mask: Tensor) -> Tensor:
        # A sentence sees a few of the batch's concepts, and only those are worth scoring.
        chosen = mask.byte().argsort(dim=-1, descending=True, stable=True)[:, : int(mask.sum(-1).max())]
        scores = self.own(state, memory.keys.T[chosen])
        shares = torch.where(mask.gather(1, chosen), scores, -torch.inf).softmax(-1)
        return shares.new_zeros(mask.shape).scatter(1, chosen, shares)
