"""Photo encoders, which combine views of a photo (its CNN vector, its scene graph) into one vector."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from storymine.models.batch import Batch
from storymine.models.own_classes import own_class


class FeatureView(nn.Module):
    """The CNN's pooled activations."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        self.mean = nn.Buffer(torch.zeros(width))

    def forward(self, batch: Batch) -> Tensor:
        return batch.vectors


class GlobalNodeView(FeatureView):
    """The scene graph's global node."""

    def forward(self, batch: Batch) -> Tensor:
        return batch.global_nodes


class ObjectView(FeatureView):
    """h = Vᵀ softmax(score(q, K)): SGEmb's equations 2 and 3, once a photo, with the global node as q."""

    def __init__(self, width: int, attention: nn.Module) -> None:
        super().__init__(width)
        self.attention = attention

    def forward(self, batch: Batch) -> Tensor:
        return (self.weights(batch)[:, None] @ batch.objects)[:, 0]

    def weights(self, batch: Batch) -> Tensor:
        scores = self.attention(batch.global_nodes, batch.objects)
        return torch.where(batch.object_mask, scores, -torch.inf).softmax(-1)


class BasePhotoEncoder(nn.Module):
    """The part that all photo encoders share: the views of each photo, minus their training means."""

    def __init__(self, views: Sequence[FeatureView]) -> None:
        super().__init__()
        self.views = nn.ModuleList(views)

    @torch.no_grad()
    def centre(self, batch: Batch) -> None:
        """Take each view's mean from a sample of training photos."""
        for view in self.views:
            view.get_buffer("mean").copy_(view(batch).mean(0))

    def object_attention(self, batch: Batch, row: int) -> list[float]:
        """The attention weights of one photo's objects. Empty if no view attends to objects."""
        attending = [view for view in self.views if isinstance(view, ObjectView)]
        return attending[0].weights(batch)[row].tolist() if attending else []

    def centred(self, batch: Batch) -> list[Tensor]:
        # DeepSpeed lowers the precision of parameters, but not of buffers.
        return [view(batch) - view.get_buffer("mean").to(batch.vectors) for view in self.views]


class PhotoEncoder(BasePhotoEncoder):
    """v = dropout(relu(Σ norm(W (x − mean)))) over the views x [P, width] of each photo. Gives [P, hidden].

    A fixed mean and LayerNorm replace the BatchNorm of VSCMR's code, which depends on the number of ranks.
    Each view is normalised separately, so that none dominates by its scale. Views after the first start
    with a gain of zero.
    """

    def __init__(self, views: Sequence[FeatureView], hidden: int, dropout: float) -> None:
        super().__init__(views)
        self.projections = nn.ModuleList(
            nn.Sequential(nn.Linear(view.width, hidden), nn.LayerNorm(hidden)) for view in views
        )
        # At full gain, a weaker view would be half of the signal, and training would first have to mute it.
        for project in self.projections[1:]:
            nn.init.zeros_(project.get_parameter("1.weight"))
        self.dropout = nn.Dropout(dropout)

    def forward(self, batch: Batch) -> Tensor:
        pairs = zip(self.projections, self.centred(batch), strict=True)
        return self.dropout(torch.stack([project(view) for project, view in pairs]).sum(0).relu())


class OwnPhotoEncoder(BasePhotoEncoder):
    """A researcher's `Class(width, hidden)`, which gets the views concatenated.

    A call with (photos [P, width], lengths) gives [P, hidden].
    """

    def __init__(self, views: Sequence[FeatureView], hidden: int, path: str) -> None:
        super().__init__(views)
        self.own = own_class(path)(sum(view.width for view in views), hidden)

    def forward(self, batch: Batch) -> Tensor:
        return self.own(torch.cat(self.centred(batch), -1), batch.lengths)
