"""The multiplicative relational graph convolution."""

import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing

from storymine.models.graphs.graph_batch import GraphBatch


class MRGCNLayer(MessagePassing):
    """SGEmb's equation 1: h′ᵥ = relu(W hᵥ + Σᵤ (W_dir(e) hᵤ) ∘ rₑ), from [N, width] to [N, hidden].

    Each edge sends a message both ways, through one weight a direction. Unlike `RGCNConv`, a label has no
    matrix of its own, only the vector r.
    """

    def __init__(self, width: int, hidden: int, labels: int) -> None:
        super().__init__(aggr="sum")
        self.own = nn.Linear(width, hidden, bias=False)
        self.incoming = nn.Linear(width, hidden, bias=False)
        self.outgoing = nn.Linear(width, hidden, bias=False)
        self.label = nn.Embedding(labels, hidden)
        # A node has several neighbours, whose sum should not drown its own term at the start.
        nn.init.normal_(self.label.weight, std=0.3)

    def forward(self, nodes: Tensor, batch: GraphBatch) -> Tensor:
        labels = self.label(batch.edge_labels)
        to_objects = self.propagate(batch.edges, x=self.incoming(nodes), labels=labels)
        to_subjects = self.propagate(batch.edges.flip(0), x=self.outgoing(nodes), labels=labels)
        return torch.relu(self.own(nodes) + to_objects + to_subjects)

    def message(self, x_j: Tensor, labels: Tensor) -> Tensor:
        return x_j * labels
