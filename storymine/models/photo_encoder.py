"""From what is known of a photo to one vector."""

import torch
from torch import Tensor, nn

from storymine.models.batch import Batch


class FeatureEncoder(nn.Module):
    """v = dropout(relu(norm(W (x − mean)))): pooled activations [P, width] to [P, hidden].

    A fixed mean and LayerNorm stand where VSCMR's code has BatchNorm, which depends on the rank count.
    """

    def __init__(self, width: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.zeros(width))
        self.layers = nn.Sequential(
            nn.Linear(width, hidden), nn.LayerNorm(hidden), nn.ReLU(), nn.Dropout(dropout)
        )

    def centre(self, batch: Batch) -> None:
        """Take the mean from a sample of training photos."""
        self.mean.copy_(batch.vectors.mean(0))

    def forward(self, batch: Batch) -> Tensor:
        return self.layers(batch.vectors - self.mean.to(batch.vectors))
