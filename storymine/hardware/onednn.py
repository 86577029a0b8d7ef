"""Linear and convolution layers that run on oneDNN on an x86 CPU, and as torch's own layers elsewhere.

torch gives float32 matrix products to MKL, and with one thread also the 1 × 1 convolutions of small batches.
On an AMD processor MKL runs at less than half of oneDNN's speed. On Intel's it is the faster, and keeps
the linear layers. Only the order of the sums differs.
"""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

_AVAILABLE = torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()
_INTEL = Path("/proc/cpuinfo").exists() and "GenuineIntel" in Path("/proc/cpuinfo").read_text()
# oneDNN compiles a kernel for each new shape, which takes as long as this many multiplications.
_LEAST_WORK = 2**23


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        if not _suits(input, self.weight) or input.numel() * self.out_features < _LEAST_WORK:
            return super().forward(input)
        return _Product.apply(input.flatten(0, -2), self.weight, self.bias).unflatten(0, input.shape[:-1])


class Conv2d(nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        if not _suits(input, self.weight) or self.padding_mode != "zeros" or isinstance(self.padding, str):
            return super().forward(input)
        return torch.mkldnn_convolution(
            input, self.weight, self.bias, self.padding, self.stride, self.dilation, self.groups
        )


def use_onednn(network: nn.Module) -> None:
    """Turn a network's plain linear layers and convolutions into those above, with the same weights."""
    faster: dict[type, type] = {nn.Conv2d: Conv2d} if _INTEL else {nn.Linear: Linear, nn.Conv2d: Conv2d}
    for module in network.modules():
        module.__class__ = faster.get(type(module), type(module))


def _suits(input: Tensor, weight: Tensor) -> bool:
    return _AVAILABLE and input.is_cpu and input.dim() > 1 and input.dtype == weight.dtype == torch.float32


def _product(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return left rightᵀ + bias, through the private operator that torch's compiler uses.

    It has no gradient.
    """
    return torch.ops.mkldnn._linear_pointwise(left, right, bias, "none", [], "")


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(rows, weight)
        return _product(rows, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        rows, weight = context.saved_tensors
        for_rows, for_weight, for_bias = context.needs_input_grad
        gradient = gradient.contiguous()
        return (
            _product(gradient, weight.T) if for_rows else None,
            _weight_gradient(rows, gradient) if for_weight else None,
            gradient.sum(0) if for_bias else None,
        )


def _weight_gradient(rows: Tensor, gradient: Tensor) -> Tensor:
    """Return gradientᵀ rows. oneDNN copies only a transposed left operand, so the narrower one goes left."""
    if rows.shape[1] < gradient.shape[1]:
        return _product(rows.T, gradient.T).T
    return _product(gradient.T, rows.T)
