"""Attention for several continuations of one prompt, which share a single copy of its keys and values.

The continuations lie interleaved in one sequence, and a mask keeps each from seeing the others. On a CPU a
step is bound by reading memory, so four continuations then cost about as much as one.
"""

from typing import Any

import torch
from torch import Tensor, nn

MAX_TOKENS = 8192


class SharedCache:
    """Each layer's keys and values. Lowering `length` forgets the tokens after it."""

    def __init__(self) -> None:
        self.length = 0
        self._layers: dict[int, Tensor] = {}

    def extended(self, layer: int, keys: Tensor, values: Tensor) -> Tensor:
        """Write [heads, new tokens, width] after `length`, and return [2, heads, all tokens, width]."""
        if layer not in self._layers:
            self._layers[layer] = keys.new_empty(2, len(keys), MAX_TOKENS, keys.shape[-1])
        stored = self._layers[layer][:, :, : self.length + keys.shape[1]]
        stored[0, :, self.length :], stored[1, :, self.length :] = keys, values
        return stored


def shared_attention(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, attention_mask: Tensor, **options: Any
) -> tuple[Tensor, None]:
    """An attention function for transformers. The model is called with `shared_cache` and a boolean mask."""
    keys, values = options["shared_cache"].extended(module.layer_idx, key[0], value[0])
    # The query heads that share a key head are laid end to end, so that the keys are never copied.
    groups = query.shape[1] // len(keys)
    grouped, mask = query.reshape(1, len(keys), -1, query.shape[-1]), attention_mask.repeat(1, 1, groups, 1)
    output = nn.functional.scaled_dot_product_attention(
        grouped, keys[None], values[None], mask, scale=options["scaling"]
    )
    return output.reshape(query.shape).transpose(1, 2), None


def causal_mask(known: int, new: int) -> Tensor:
    """[new, known + new]: each new token sees all before it."""
    return torch.ones(new, known + new, dtype=torch.bool).tril(known)


def branch_mask(shared: int, branches: int, steps: int) -> Tensor:
    """[branches, shared + steps × branches]: a branch sees the shared tokens and its own."""
    own = torch.eye(branches, dtype=torch.bool).repeat(1, steps)
    return torch.cat([own.new_ones(branches, shared), own], 1)
