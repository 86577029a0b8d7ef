"""From what is known of a photo to one vector."""

from torch import Tensor, nn

from storymine.models.batch import Batch


class FeatureEncoder(nn.Module):
    """v = dropout(relu(norm(W x))): pooled activations [P, width] to [P, hidden].

    LayerNorm stands where VSCMR's code has BatchNorm, whose statistics would depend on the number of ranks.
    """

    def __init__(self, width: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(width, hidden), nn.LayerNorm(hidden), nn.ReLU(), nn.Dropout(dropout)
        )

    def forward(self, batch: Batch) -> Tensor:
        return self.layers(batch.vectors)
