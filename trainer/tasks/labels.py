"""Pretraining a graph encoder: its candidates, batches and loss."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from storymine.conf.settings import Pretraining, Settings
from storymine.models.graphs.graph_batch import GraphBatch
from storymine.models.graphs.graph_encoder import EncoderDesign, GraphEncoder
from storymine.models.graphs.label_generator import END, PADDING, LabelGenerator
from storymine.trainer.data.graphs import SpooledGraphs
from storymine.vision.scene_graph import SceneGraph

_UNKNOWN = END + 1  # a label that only validation photos have


@dataclass(frozen=True)
class Candidate:
    """One point of the grid, or an ablation of one."""

    width: int
    lstm_width: int
    layers: int
    without: Literal["relations", "graph"] | None = None

    @property
    def name(self) -> str:
        name = f"width{self.width}-lstm{self.lstm_width}-layers{self.layers}"
        return f"{name}-without-{self.without}" if self.without else name

    def ablations(self) -> list["Candidate"]:
        return [replace(self, without="relations"), replace(self, without="graph")]


def grid(settings: Pretraining) -> list[Candidate]:
    points = product(settings.widths, settings.lstm_widths, settings.layers)
    return [Candidate(*point) for point in dict.fromkeys(points)]


class LabelTask:
    criterion = "loss"

    def __init__(
        self, train: SpooledGraphs, val: SpooledGraphs, candidate: Candidate, settings: Settings
    ) -> None:
        self._train, self._val, self._settings = train, val, settings.pretraining
        objects = train.column("labels")
        labels = sorted(objects.flatten().unique().to_pylist())
        self._label_ids = {label: number for number, label in enumerate(labels, _UNKNOWN + 1)}
        self.weights = objects.value_lengths().to_numpy() + 1
        relations = sorted(train.column("relations").flatten().field("label").unique().to_pylist())
        design = EncoderDesign(
            kind=self._settings.encoder,
            feature_width=train.take(np.arange(1))[0].nodes.shape[1],
            width=candidate.width,
            layers=candidate.layers,
            dropout=self._settings.dropout,
            relations=() if candidate.without else tuple(relations),
            edges=self._settings.edges,
            residual=self._settings.residual,
        )
        self.seed = self._settings.seed
        torch.manual_seed(self.seed)
        encoder = None if candidate.without == "graph" else GraphEncoder(design)
        outputs = _UNKNOWN + 1 + len(labels)
        self.network = LabelGenerator(encoder, outputs, candidate.lstm_width, design.dropout)

    def prepare(self, examples: np.ndarray) -> list[SceneGraph]:
        return self._train.take(examples)

    def loss(self, forward: Callable[..., Tensor], prepared: list[SceneGraph], epoch: int) -> Tensor:
        return forward(*self._batch(prepared))

    def validate(self) -> dict[str, float]:
        size, numbers = self._settings.batch_size, np.arange(len(self._val))
        batches = (self._val.take(numbers[start : start + size]) for start in numbers[::size])
        loss = sum(self.network(*self._batch(graphs)).item() for graphs in batches)
        return {"loss": loss / (len(self._val.column("labels").flatten()) + len(self._val))}

    def _batch(self, graphs: Sequence[SceneGraph]) -> tuple[GraphBatch | None, Tensor]:
        sequences = [[*(self._label_ids.get(x, _UNKNOWN) for x in graph.labels), END] for graph in graphs]
        targets = pad_sequence(list(map(torch.tensor, sequences)), batch_first=True, padding_value=PADDING)
        encoder = self.network.encoder
        return encoder.collate(graphs) if encoder else None, targets.to(self.network.embed.weight.device)
