"""Scene graphs as a graph encoder sees them: features and labelled edges, but no object label or score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from storymine.vision.scene_graph import SceneGraph

GLOBAL_EDGE = 0
"""The label of the edges from the global node. Relations' labels start at 1."""


@dataclass(frozen=True)
class GraphBatch:
    """N nodes, graph after graph, each graph's global node first."""

    nodes: Tensor
    """[N, width]"""
    edges: Tensor
    """[2, E]: subjects, then objects."""
    edge_labels: Tensor
    """[E]"""
    graph: Tensor
    """[N]: the graph of each node."""


def collate_graphs(graphs: Sequence[SceneGraph], relation_ids: Mapping[str, int], like: Tensor) -> GraphBatch:
    """Join the global node to every object (SGEmb, section 3.1). Relations without an id are left out."""
    edges, first = [], 0
    for graph in graphs:
        edges += [(first, first + node, GLOBAL_EDGE) for node in range(1, len(graph.nodes))]
        edges += [
            (first + 1 + relation.subject, first + 1 + relation.object, relation_ids[relation.label])
            for relation in graph.relations
            if relation.label in relation_ids
        ]
        first += len(graph.nodes)
    columns = torch.tensor(edges, dtype=torch.long, device=like.device).reshape(-1, 3).T.contiguous()
    sizes = torch.tensor([len(graph.nodes) for graph in graphs])
    nodes = torch.from_numpy(np.concatenate([graph.nodes for graph in graphs])).to(like)
    return GraphBatch(nodes, columns[:2], columns[2], torch.repeat_interleave(sizes).to(like.device))
