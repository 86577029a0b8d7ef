"""From a scene graph to a vector for each of its nodes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import torch
from pydantic import BaseModel
from torch import Tensor, nn
from torch.nn import functional as F

from storymine.hardware.onednn import use_onednn
from storymine.models.graphs.graph_batch import GLOBAL_EDGE, GraphBatch, collate_graphs
from storymine.models.graphs.graph_transformer import GraphTransformerLayer
from storymine.models.graphs.mrgcn import MRGCNLayer
from storymine.vision.scene_graph import SceneGraph

_LAYERS: dict[str, Callable[[int, int, int], nn.Module]] = {
    "mrgcn": MRGCNLayer,
    "transformer": GraphTransformerLayer,
}


class EncoderDesign(BaseModel, frozen=True):
    kind: Literal["mrgcn", "transformer"]
    feature_width: int
    width: int
    layers: int
    dropout: float
    relations: tuple[str, ...]
    """The relation labels that the encoder knows. With none, it sees only the global node's edges."""
    edges: bool = True
    """Whether it sees any edges."""
    residual: bool = False
    """Whether an embedding begins with the node's own feature, and the global node has the whole photo's."""


class GraphEncoder(nn.Module):
    """A stack of layers of one kind. Without normalisation between them, sums over neighbours would grow."""

    def __init__(self, design: EncoderDesign) -> None:
        super().__init__()
        self.design = design
        self._relation_ids = {label: number for number, label in enumerate(design.relations, GLOBAL_EDGE + 1)}
        widths = [design.feature_width] + [design.width] * (design.layers - 1)
        labels = 1 + len(design.relations)
        self.layers = nn.ModuleList(_LAYERS[design.kind](width, design.width, labels) for width in widths)
        self.dropout = nn.Dropout(design.dropout)
        use_onednn(self)

    def collate(self, graphs: Sequence[SceneGraph]) -> GraphBatch:
        batch = collate_graphs(graphs, self._relation_ids, like=next(self.parameters()))
        if self.design.edges:
            return batch
        return replace(batch, edges=batch.edges[:, :0], edge_labels=batch.edge_labels[:0])

    def forward(self, batch: GraphBatch) -> Tensor:
        """Return the learned part [N, width] of all nodes' embeddings."""
        nodes = _normalised(batch.nodes)
        for layer in self.layers:
            nodes = _normalised(layer(self.dropout(nodes), batch))
        return nodes

    @torch.inference_mode()
    def embed(self, graphs: Sequence[SceneGraph]) -> list[np.ndarray]:
        """float16 [1 + objects, any width] for each graph, the global node first. Needs evaluation mode."""
        batch = self.collate(graphs)
        parts = (_in_context(batch), self(batch)) if self.design.residual else (self(batch),)
        nodes = torch.cat(parts, 1).half().cpu()
        return [each.numpy() for each in nodes.split([len(graph.nodes) for graph in graphs])]


def _in_context(batch: GraphBatch) -> Tensor:
    """The residual path: each object's feature plus the global node's, which comes along their edge.

    It is not trained, since learning to name the objects would drop their colours, actions and surroundings.
    """
    nodes = _normalised(batch.nodes)
    sources, targets = batch.edges[:, batch.edge_labels == GLOBAL_EDGE]
    return _normalised(nodes.index_add(0, targets, nodes[sources]))


def _normalised(nodes: Tensor) -> Tensor:
    return F.layer_norm(nodes, nodes.shape[-1:])
