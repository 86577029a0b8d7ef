"""A network's loss and gradients as CUDA graphs, one for each shape of batch.

A decoder's step is a dozen small kernels, and Python takes longer to launch each than the GPU to run it.
A graph launches those of a whole batch, forward and backward, at once.
"""

import gc
from collections.abc import Callable, Hashable
from typing import Any

import torch
from torch import Tensor, nn
from torch.func import functional_call

Inputs = dict[str, Tensor]
_WARM_UPS = 2


def bucket(size: int, per_doubling: int) -> int:
    """Round `size` up to a series with `per_doubling` sizes (a power of two) between each n and 2n."""
    step = max(1, 2 ** (size.bit_length() - 1) // per_doubling)
    return -(-size // step) * step


class CudaGraphs:
    def __init__(self) -> None:
        self._graphs: dict[Hashable, _Graph] = {}
        self._addresses: list[int] = []
        self._pool: Any = None

    def loss(
        self, network: nn.Module, compute: Callable[[Inputs], Tensor], inputs: Inputs, kind: Hashable
    ) -> Tensor:
        """Replay `compute(inputs)`, which must use every parameter and never synchronise with the GPU.

        Anything but shapes that decides its kernels must be in `kind`. Each loss needs its backward pass
        before the next is computed, because the graphs share their memory.
        """
        weights = list(network.parameters())
        if (addresses := [weight.data_ptr() for weight in weights]) != self._addresses:
            self._graphs, self._addresses, self._pool = {}, addresses, torch.cuda.graph_pool_handle()
            # An earlier training's graphs must go now: freeing them later would break the new ones.
            gc.collect()
        key = (kind, *(tensor.shape for tensor in inputs.values()))
        if key not in self._graphs:
            self._graphs[key] = _Graph(network, compute, inputs, self._pool)
        return _Replay.apply(self._graphs[key], inputs, *weights)


class _Caller(nn.Module):
    def __init__(self, network: nn.Module, compute: Callable[[Inputs], Tensor]) -> None:
        super().__init__()
        self.network, self.forward = network, compute


def loss_and_gradient(
    network: nn.Module, compute: Callable[[Inputs], Tensor], inputs: Inputs
) -> tuple[Tensor, Tensor]:
    """The computation that a graph records. The gradient is flat, in the order of the parameters."""
    caller = _Caller(network, compute)
    # DeepSpeed ties the real parameters' gradients to the default stream, which no graph may touch.
    aliases = {name: weight.detach().requires_grad_() for name, weight in caller.named_parameters()}
    loss = functional_call(caller, aliases, (inputs,))
    gradients = torch.autograd.grad(loss, list(aliases.values()))
    return loss.detach(), torch.cat([gradient.flatten() for gradient in gradients])


class _Graph:
    def __init__(
        self, network: nn.Module, compute: Callable[[Inputs], Tensor], inputs: Inputs, pool: Any
    ) -> None:
        self.inputs = {name: tensor.clone() for name, tensor in inputs.items()}
        self.shapes = [weight.shape for weight in network.parameters()]
        self.graph = torch.cuda.CUDAGraph()
        # A step must draw the same dropout whether or not it is the first of its shape.
        with torch.random.fork_rng([torch.cuda.current_device()]):
            for _ in range(_WARM_UPS):
                loss_and_gradient(network, compute, self.inputs)
            # Another thread pins the next batch meanwhile.
            with torch.cuda.graph(self.graph, pool, capture_error_mode="thread_local"):
                self.loss, self.gradient = loss_and_gradient(network, compute, self.inputs)


class _Replay(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, graph: _Graph, inputs: Inputs, *weights: Tensor) -> Tensor:
        for name, tensor in inputs.items():
            graph.inputs[name].copy_(tensor)
        graph.graph.replay()
        context.graph = graph
        return graph.loss.clone()

    @staticmethod
    def backward(context: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        shapes = context.graph.shapes
        gradients = (context.graph.gradient * scale).split([shape.numel() for shape in shapes])
        return None, None, *map(Tensor.view, gradients, shapes)
