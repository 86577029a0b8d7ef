"""Linear layers with 8-bit weights and activations, multiplied by oneDNN on an x86 CPU.

Weights have one scale for each output, and activations one for each token. A transformer's activations have
a few huge channels, which would leave the others no precision. So both sides are first turned by the same
blockwise Hadamard rotation, which spreads those channels out and cancels in the product.
"""

from functools import cache, reduce
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor, nn

_BLOCK, _ROWS, _FEW_WORDS = 64, 64, 10_000


class Int8Linear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None, scratch: Tensor) -> None:
        """`scratch` is int8 space for the weight. Layers share it, to keep the heap from fragmenting."""
        super().__init__()
        integers, scales = scratch[: weight.numel()].view(weight.shape), torch.empty(len(weight), 1)
        sums = torch.empty(len(weight), dtype=torch.int32)
        # A few rows at a time, since a vocabulary's layer would take a gigabyte in float32.
        for rows in (slice(start, start + _ROWS) for start in range(0, len(weight), _ROWS)):
            integers[rows], scales[rows] = _quantised(weight.detach()[rows].float(), 127)
            sums[rows] = integers[rows].sum(1, dtype=torch.int32)
        self._weight, self._scales = torch.ops.onednn.qlinear_prepack(integers, None), scales.flatten()
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        # Without VNNI, pairs of products are added in 16 bits, and 8-bit activations would overflow them.
        self._levels = 127 if torch.cpu._is_vnni_supported() else 63
        # Activations must be unsigned. They are shifted up, and this takes the shift out of the product.
        self._unshift = -self._levels * sums * self._scales
        self._bias = None if bias is None else bias.detach().float()

    def forward(self, input: Tensor) -> Tensor:
        rows, scales = _quantised(input.float(), self._levels)
        rows = rows.add_(self._levels).to(torch.uint8)
        weights = self._weight, self._scales, self._zeros, self._unshift
        output = torch.ops.onednn.qlinear_pointwise(
            rows, 1.0, 0, *weights, 1.0, 0, torch.float32, "none", [], ""
        )
        output.mul_(scales)
        return output if self._bias is None else output.add_(self._bias)


class StoredEmbedding(nn.Module):
    """A vocabulary's embeddings, which are read from their file as they are needed and then let go."""

    def __init__(self, path: Path, key: str, dtype: torch.dtype) -> None:
        super().__init__()
        self._path, self._key, self._dtype = path, key, dtype

    def forward(self, input: Tensor) -> Tensor:
        return _opened(self._path).get_tensor(self._key)[input].to(self._dtype)


def has_int8(device: torch.device) -> bool:
    return device.type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX")


def use_int8(network: nn.Module, checkpoint: Path) -> None:
    """Quantise a network's linear layers, for inference only. It then computes in float32 between them.

    `checkpoint` is the folder that it was loaded from.
    transformers maps those files into memory, and pages that were read stay resident while any tensor of
    their file lives. So each weight is read through a mapping of its own, which ends with it.
    """
    files = {key: path for path in checkpoint.glob("*.safetensors") for key in _opened(path).offset_keys()}
    keys = {id(weight): name for name, weight in network.named_parameters()}
    scratch = torch.empty(max(map(Tensor.numel, network.parameters())), dtype=torch.int8)
    for name, layer in list(network.named_modules()):
        if type(layer) is nn.Linear and layer.in_features % _BLOCK == 0:
            key = keys[id(layer.weight)]
            weight = _opened(files[key]).get_tensor(key) if key in files else layer.weight
            network.set_submodule(name, Int8Linear(weight, layer.bias, scratch))
        elif (
            type(layer) is nn.Embedding
            and layer.num_embeddings > _FEW_WORDS
            and keys[id(layer.weight)] in files
        ):
            key = keys[id(layer.weight)]
            network.set_submodule(name, StoredEmbedding(files[key], key, layer.weight.dtype))
        elif not isinstance(layer, nn.Embedding) and not any(layer.children()):
            layer.float()


def _opened(path: Path) -> safe_open:
    return safe_open(path, "pt")


def _quantised(rows: Tensor, levels: int) -> tuple[Tensor, Tensor]:
    """The rotated rows as whole numbers within ±`levels`, and their scales."""
    rotated = (rows.reshape(-1, _BLOCK) @ _rotation()).view(rows.shape)
    scales = rotated.abs().amax(-1, keepdim=True).clamp_(min=1e-12).div_(levels)
    return rotated.div_(scales).round_(), scales


@cache
def _rotation() -> Tensor:
    """Sylvester's Hadamard matrix, scaled to keep lengths."""
    return reduce(torch.kron, [torch.tensor([[1.0, 1], [1, -1]])] * (_BLOCK.bit_length() - 1)) / _BLOCK**0.5
