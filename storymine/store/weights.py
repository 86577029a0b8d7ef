"""A network's weights in the form that safetensors stores."""

import re
from pathlib import Path

from safetensors.torch import load_file, save
from torch import Tensor, nn

# A story network's weights, as they were named before its decoder and that decoder's cell became parts.
_OLD_NAMES = {
    r"^decoder\.word_gates": "decoder.cell.read_words",
    r"^decoder\.context_gates": "decoder.cell.read_context",
    r"^decoder\.(state_gates|concept_gates|attention|own)\.": r"decoder.cell.\1.",
    r"^(history|language|photo_token|places|score_token|hints)\b": r"decoder.\1",
}


def stored_weights(network: nn.Module) -> dict[str, Tensor]:
    """Return separate CPU copies of the weights. ZeRO and cuDNN keep parameters as views of one buffer."""
    return {
        name: weight.detach().to("cpu", copy=True).contiguous()
        for name, weight in network.state_dict().items()
    }


def write_weights(weights: dict[str, Tensor], path: Path) -> None:
    """Write a safetensors file with the usual permissions. `save_file` would let only its owner read it."""
    path.write_bytes(save(weights))


def read_weights(path: Path, old_names: bool) -> dict[str, Tensor]:
    """Read a safetensors file.

    `old_names` migrates the weight names of a storyteller before format 3, or of a training before format 2.
    """
    weights = load_file(path)
    for old, new in _OLD_NAMES.items() if old_names else ():
        weights = {re.sub(old, new, name): weight for name, weight in weights.items()}
    return weights
