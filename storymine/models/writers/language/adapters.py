"""LoRA (Hu et al., 2021): a low-rank update beside each linear layer of a frozen transformer."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Self

import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle

_SCALE = 2


class Adapters(nn.Module):
    """y = W x + 2 B A x. The updates are hooks, so they also serve layers that were quantised since."""

    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        """`weights` has A [rank, inputs] as "LAYER/down" and B [outputs, rank] as "LAYER/up"."""
        super().__init__()
        self.weights = nn.ParameterDict({name: nn.Parameter(weight) for name, weight in weights.items()})

    @classmethod
    def new(cls, network: nn.Module, rank: int) -> Self:
        """Adapters that change nothing yet, for every linear layer but the one that gives the logits."""
        weights = {}
        for name, layer in _layers(network):
            if isinstance(layer, nn.Linear) and layer is not network.get_output_embeddings():  # type: ignore[operator]
                weights[f"{name}/down"] = (
                    torch.randn(rank, layer.in_features) / (3 * layer.in_features) ** 0.5
                )
                weights[f"{name}/up"] = torch.zeros(layer.out_features, rank)
        return cls(weights)

    def attach(self, network: nn.Module) -> list[RemovableHandle]:
        return [
            layer.register_forward_hook(partial(self._updated, name))
            for name, layer in _layers(network)
            if f"{name}/up" in self.weights
        ]

    def _updated(self, name: str, layer: nn.Module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
        down, up = self.weights[f"{name}/down"], self.weights[f"{name}/up"]
        return output + (_SCALE * (inputs[0].to(down.dtype) @ down.T) @ up.T).to(output.dtype)


def _layers(network: nn.Module) -> Iterator[tuple[str, nn.Module]]:
    """A parameter's name may hold no dot, so the layers' names have slashes."""
    return ((name.replace(".", "/"), layer) for name, layer in network.named_modules())
