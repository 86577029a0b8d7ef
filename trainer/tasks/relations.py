"""Learning relations from annotations: batches of pairs, the loss, the threshold and the scores."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, softplus

from storymine.conf.settings import RelationTraining
from storymine.errors import InputError
from storymine.evaluation.relations import Curve, prior_accuracy
from storymine.vision.label_vectors import LabelVectors, TextEncoder
from storymine.vision.relation_classifier import RelationClassifier
from storymine.vision.relation_network import RelationDesign, RelationNetwork, pair_geometry

# Negative pairs sampled for each annotated relation. Using all pairs would be quadratic in the objects.
_DRAWS = 2
_PAIRS_PER_PASS = 4096
# Many true relations go unannotated, so recall is more trustworthy than precision.
_RECALL_WEIGHT = 2


class Annotations:
    """The photos of one split that have a relation, with their objects numbered across all of them."""

    def __init__(self, rows: pa.Table, split: str) -> None:
        chosen = (pc.field("split") == split) & (pc.list_value_length(pc.field("relations")) > 0)
        # Delta gives rows in no set order.
        rows = rows.filter(chosen).sort_by([("dataset", "ascending"), ("photo_id", "ascending")])
        objects, relations = (pc.list_flatten(rows[name]) for name in ("objects", "relations"))
        self.sizes = pc.list_value_length(rows["objects"]).to_numpy().astype(np.int64)
        self.starts = self.sizes.cumsum() - self.sizes
        self.labels: list[str] = pc.struct_field(objects, "label").to_pylist()
        self.boxes = torch.tensor(pc.list_flatten(pc.struct_field(objects, "box")).to_numpy()).view(-1, 4)
        self.aspects = torch.tensor(rows["aspect"].to_numpy().repeat(self.sizes))
        self.predicates: list[str] = pc.struct_field(relations, "label").to_pylist()
        counts = pc.list_value_length(rows["relations"]).to_numpy()
        self.photos = np.arange(len(rows)).repeat(counts)
        ends = np.stack([pc.struct_field(relations, end).to_numpy() for end in ("subject", "object")], 1)
        self.pairs = ends + self.starts[self.photos, None]
        """[relations, 2]: each one's subject and object."""
        self._keys = np.unique(self._key(self.pairs))

    def __len__(self) -> int:
        return len(self.pairs)

    def triples(self) -> list[tuple[str, str, str]]:
        return [
            (self.labels[subject], predicate, self.labels[other])
            for (subject, other), predicate in zip(self.pairs.tolist(), self.predicates, strict=True)
        ]

    def are_annotated(self, pairs: np.ndarray) -> np.ndarray:
        keys = self._key(pairs)
        return self._keys.take(self._keys.searchsorted(keys), mode="clip") == keys

    def draw_unannotated(self, relations: np.ndarray, generator: torch.Generator | None) -> np.ndarray:
        """Sample up to `_DRAWS` unannotated pairs from each relation's photo."""
        photos = self.photos[relations].repeat(_DRAWS)
        sizes = self.sizes[photos]
        first, step = torch.randint(2**31, (2, len(photos)), generator=generator).numpy()
        second = first + 1 + step % np.maximum(sizes - 1, 1)
        pairs = np.stack([first % sizes, second % sizes], 1) + self.starts[photos, None]
        return pairs[~self.are_annotated(pairs)]

    def all_pairs(self) -> np.ndarray:
        """Every ordered pair within a photo. An object pairs with itself only where it was annotated so."""
        squares = zip(self.starts, self.sizes, strict=True)
        pairs = np.concatenate([np.argwhere(np.ones((size, size))) + start for start, size in squares])
        return pairs[(pairs[:, 0] != pairs[:, 1]) | self.are_annotated(pairs)]

    def _key(self, pairs: np.ndarray) -> np.ndarray:
        return pairs[:, 0] * len(self.labels) + pairs[:, 1]


class RelationTask:
    """An example is one annotated relation."""

    criterion = "loss"

    def __init__(self, rows: pa.Table, settings: RelationTraining) -> None:
        """`rows` are those of the `relations` table."""
        self.splits = {split: Annotations(rows, split) for split in ("train", "val", "test")}
        for split, cure in (("train", "Ingest some"), ("val", "Raise split.val, or ingest more")):
            if not self.splits[split]:
                raise InputError(
                    f"No {split} photo has an annotated relation. {cure} with "
                    "`storymine ingest relations:PATH`; `storymine status` says what was rejected."
                )
        train = self.splits["train"]
        self.weights = np.ones(len(train), np.int64)
        self.vectors = LabelVectors.build(TextEncoder.pinned(settings.text_encoder), train.labels)
        design = RelationDesign(
            text_width=self.vectors.known.shape[1],
            hidden=settings.hidden,
            dropout=settings.dropout,
            predicates=tuple(sorted(set(train.predicates))),
        )
        numbers = {predicate: number for number, predicate in enumerate(design.predicates)}
        self._targets, self._labels = {}, {}
        for split, annotations in self.splits.items():
            if annotations:
                # A predicate that training lacks is always a miss, and adds nothing to the loss.
                self._targets[split] = torch.tensor([numbers.get(p, -1) for p in annotations.predicates])
                distinct, places = np.unique(np.array(annotations.labels, object), return_inverse=True)
                self._labels[split] = self.vectors.of(distinct.tolist()), torch.from_numpy(places)
        self.seed = settings.seed
        torch.manual_seed(self.seed)
        self.network = RelationNetwork(design)

    def prepare(self, examples: np.ndarray) -> np.ndarray:
        """Nothing can be prepared ahead, because the negative pairs are sampled at random."""
        return examples

    def loss(self, forward: Callable[..., Any], prepared: np.ndarray, epoch: int) -> Tensor:
        return self._loss_and_hits(forward, "train", prepared, None)[0]

    def validate(self) -> dict[str, float]:
        return self._figures("val")

    def scores(self, split: str) -> dict[str, float]:
        """Score with the true boxes and labels. A pair gets one predicate, and each annotation counts."""
        if not self.splits[split]:
            return {}
        curve = self._relatedness(split)
        return {
            "accuracy": self._figures(split)["accuracy"],
            "prior_accuracy": prior_accuracy(self.splits["train"].triples(), self.splits[split].triples()),
            "relatedness_ap": curve.average_precision(),
            "related_share": float(curve.precision[-1]),
        }

    def classifier(self) -> RelationClassifier:
        """The network as it is now, with the threshold that suits the validation split best."""
        threshold = self._relatedness("val").best_threshold(_RECALL_WEIGHT)
        network = RelationNetwork(self.network.design)
        network.load_state_dict(self.network.state_dict())
        return RelationClassifier(network.eval(), self.vectors, threshold)

    def _loss_and_hits(
        self, forward: Callable[..., Any], split: str, examples: np.ndarray, draws: torch.Generator | None
    ) -> tuple[Tensor, Tensor]:
        """The summed loss of some relations and their negative pairs, and the number of right predicates."""
        annotations, count = self.splits[split], len(examples)
        pairs = np.concatenate([annotations.pairs[examples], annotations.draw_unannotated(examples, draws)])
        related, predicates = forward(*self._inputs(split, pairs))
        targets = self._targets[split][examples].to(predicates.device)
        loss = cross_entropy(predicates[:count], targets, ignore_index=-1, reduction="sum")
        loss = loss + softplus(-related[:count]).sum() + softplus(related[count:]).sum()
        return loss, (predicates[:count].argmax(1) == targets).sum()

    @torch.no_grad()
    def _figures(self, split: str) -> dict[str, float]:
        # The negative pairs are the same every time, so that epochs can be compared.
        count, draws = len(self.splits[split]), torch.Generator().manual_seed(0)
        judged = [self._loss_and_hits(self.network, split, x, draws) for x in _batches(np.arange(count))]
        return {
            "loss": sum(loss.item() for loss, _ in judged) / count,
            "accuracy": sum(right.item() for _, right in judged) / count,
        }

    @torch.no_grad()
    def _relatedness(self, split: str) -> Curve:
        pairs = self.splits[split].all_pairs()
        logits = torch.cat([self.network(*self._inputs(split, batch))[0].cpu() for batch in _batches(pairs)])
        return Curve.of(logits.sigmoid().numpy(), self.splits[split].are_annotated(pairs))

    def _inputs(self, split: str, pairs: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
        boxes, aspects = self.splits[split].boxes, self.splits[split].aspects
        vectors, places = self._labels[split]
        subjects, objects = torch.from_numpy(pairs).T
        geometry = pair_geometry(boxes[subjects], boxes[objects], aspects[subjects])
        return vectors[places[subjects]], vectors[places[objects]], geometry


def _batches(rows: np.ndarray) -> Iterator[np.ndarray]:
    return (rows[start : start + _PAIRS_PER_PASS] for start in range(0, len(rows), _PAIRS_PER_PASS))
