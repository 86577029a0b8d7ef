"""Ways to score a photo's objects K [P, M, width] with its global node q [P, width]. Each gives [P, M]."""

import torch
from torch import Tensor, nn

_HIDDEN = 256


class DotAttention(nn.Module):
    """Kq / √width: SGEmb's equation 2. Unscaled, the softmax over wide vectors would pick one object only."""

    def forward(self, query: Tensor, keys: Tensor) -> Tensor:
        return (keys @ query[:, :, None])[:, :, 0] / keys.shape[-1] ** 0.5


class AdditiveAttention(nn.Module):
    """vᵀ tanh(W q + U k) (Bahdanau et al., 2014)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, _HIDDEN)
        self.key = nn.Linear(width, _HIDDEN, bias=False)
        self.score = nn.Linear(_HIDDEN, 1, bias=False)

    def forward(self, query: Tensor, keys: Tensor) -> Tensor:
        return self.score(torch.tanh(self.query(query)[:, None] + self.key(keys)))[:, :, 0]


class LocationAttention(nn.Module):
    """W q (Luong et al., 2015): a score for each rank in the order of detector confidence."""

    def __init__(self, width: int, max_objects: int) -> None:
        super().__init__()
        self.score = nn.Linear(width, max_objects)

    def forward(self, query: Tensor, keys: Tensor) -> Tensor:
        return self.score(query)[:, : keys.shape[1]]


class KeyOnlyAttention(nn.Module):
    """wᵀ k: SGEmb's "simple" attention, which ignores the query."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Linear(width, 1, bias=False)

    def forward(self, query: Tensor, keys: Tensor) -> Tensor:
        return self.score(keys)[:, :, 0]


def object_attention(kind: str, width: int, max_objects: int) -> nn.Module:
    if kind == "dot":
        return DotAttention()
    if kind == "location":
        return LocationAttention(width, max_objects)
    return {"additive": AdditiveAttention, "key_only": KeyOnlyAttention}[kind](width)
