"""A transformer layer over whole scene graphs, which SGEmb leaves as future work."""

import torch
from torch import Tensor, nn
from torch_geometric.utils import softmax

from storymine.models.graphs.graph_batch import GraphBatch

_HEADS = 4


class GraphTransformerLayer(nn.Module):
    """Every node attends to every node of its graph, so depth need not follow the graph's diameter.

    aᵥᵤ = softmaxᵤ(qᵥ · (kᵤ + rᵥᵤ) / √d) and mᵥ = Σᵤ aᵥᵤ (vᵤ + r′ᵥᵤ), where r and r′ sum an embedding of label
    and direction over the edges between the two. A residual and a feed-forward block follow.
    [N, width] to [N, hidden].
    """

    def __init__(self, width: int, hidden: int, labels: int) -> None:
        super().__init__()
        self.widen = nn.Linear(width, hidden) if width != hidden else nn.Identity()
        self.query_key_value = nn.Linear(hidden, 3 * hidden)
        self.relation = nn.Embedding(2 * labels, 2 * hidden)
        nn.init.normal_(self.relation.weight, std=0.3)
        self.merge = nn.Linear(hidden, hidden)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(hidden), nn.Linear(hidden, 2 * hidden), nn.ReLU(), nn.Linear(2 * hidden, hidden)
        )

    def forward(self, nodes: Tensor, batch: GraphBatch) -> Tensor:
        nodes = self.widen(nodes)
        count, hidden = nodes.shape
        # Pairs come out sorted by (target, source), so an edge's pair can be found by bisection.
        targets, sources = (batch.graph[:, None] == batch.graph).nonzero().T
        ends = torch.cat([batch.edges.flip(0), batch.edges], 1)
        pairs = torch.searchsorted(targets * count + sources, ends[0] * count + ends[1])
        directed = torch.cat([2 * batch.edge_labels, 2 * batch.edge_labels + 1])

        queries, keys_values = self.query_key_value(nodes).split([hidden, 2 * hidden], 1)
        keys_values = keys_values[sources].index_add(0, pairs, self.relation(directed))
        keys, values = keys_values.view(len(sources), 2, _HEADS, -1).unbind(1)
        scores = (queries[targets].view_as(keys) * keys).sum(-1) / (hidden / _HEADS) ** 0.5
        messages = softmax(scores, targets, num_nodes=count)[:, :, None] * values
        nodes = nodes + self.merge(torch.zeros_like(nodes).index_add(0, targets, messages.flatten(1)))
        return nodes + self.feed_forward(nodes)
