"""An encoder, an attention and a decoder for storymine, written in plain PyTorch."""

import torch
from torch import Tensor, nn


class GatedEncoder(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(width, 2 * hidden), nn.LayerNorm(2 * hidden), nn.GLU())

    def forward(self, photos: Tensor, lengths: list[int]) -> Tensor:
        """[P, width] to [P, hidden]. `lengths` divides the photos into their sequences."""
        return self.layers(photos)


class CosineAttention(nn.Module):
    def __init__(self, query_width: int, key_width: int) -> None:
        super().__init__()
        self.query = nn.Linear(query_width, key_width)

    def forward(self, query: Tensor, keys: Tensor) -> Tensor:
        """Scores [N, M] of keys [N, M, key_width]. storymine masks them and takes the softmax."""
        return 5 * torch.cosine_similarity(self.query(query)[:, None], keys, dim=-1)


class LSTMDecoder(nn.Module):
    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.cell = nn.LSTMCell(inputs, hidden)

    def start(self, photos: Tensor) -> Tensor:
        """The first state, [N, any width], from the photos' vectors [N, hidden]."""
        return torch.cat([photos, torch.zeros_like(photos)], -1)

    def forward(self, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """Read one word. Return the output [N, hidden] that predicts the next word, and the new state."""
        output, memory = self.cell(inputs, state.chunk(2, -1))
        return output, torch.cat([output, memory], -1)
