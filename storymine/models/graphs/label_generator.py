"""The graph encoder's pretraining task: name a graph's objects, the most salient first."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch_geometric.utils import to_dense_batch

from storymine.models.graphs.graph_batch import GraphBatch
from storymine.models.graphs.graph_encoder import GraphEncoder

END, PADDING = 0, -1
"""END also starts a sequence. Object labels start at 1."""


class LabelGenerator(nn.Module):
    """P(yₜ | y₁…yₜ₋₁, G) = softmax(g(h_G, h_C)): SGEmb, section 3.2.

    h_C is the state of a two-layer LSTM over the labels so far. It attends to all nodes (Luong's global
    attention), and two feed-forward layers make h_G of the result. Without an encoder there is no h_G, and
    the loss shows how well the labels alone predict each other.
    """

    def __init__(self, encoder: GraphEncoder | None, labels: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.encoder = encoder
        self.embed = nn.Embedding(labels, hidden)
        self.lstm = nn.LSTM(hidden, hidden, num_layers=2, batch_first=True)
        if encoder:
            width = encoder.design.width
            self.query = nn.Linear(hidden, width, bias=False)
            self.feed_forward = nn.Sequential(nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, hidden))
        self.output = nn.Sequential(
            nn.Linear(2 * hidden if encoder else hidden, hidden),
            nn.Tanh(),
            nn.Dropout(dropout),
            nn.Linear(hidden, labels),
        )

    def forward(self, batch: GraphBatch | None, targets: Tensor) -> Tensor:
        """The summed negative log likelihood of `targets` [graphs, T]: labels, END, then PADDING."""
        states, _ = self.lstm(self.embed(F.pad(targets, (1, -1), value=END).clamp(min=END)))
        if self.encoder and batch:
            nodes, real = to_dense_batch(self.encoder(batch), batch.graph)
            attended = F.scaled_dot_product_attention(self.query(states), nodes, nodes, real[:, None])
            states = torch.cat([self.feed_forward(attended), states], -1)
        wanted = targets != PADDING
        return F.cross_entropy(self.output(states[wanted]).float(), targets[wanted], reduction="sum")
