"""The kinds of evidence source, and the one place that chooses among them.

A source gives a writer named columns, with one row for each photo:

    vector       list<float32>: the whole photo as one vector; null in a story without photos
    concepts     list<struct<word, score, …>>: words for what the photo shows, the best score first
    implied      as concepts: the words that rules infer from the seen words
    nodes        list<list<float16>>: the scene graph's global node, and then a node for each object
    global_node  the same, without the objects
    labels       list<string>: the words of the detected objects' labels
    picture      binary: a small JPEG of the photo, only where the user lets it be sent to a writer by URL

A source's class is named by its import path, since planning a run must not load torch.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from storymine.conf.settings import Settings
from storymine.errors import InputError

if TYPE_CHECKING:
    from storymine.evidence.protocol import EvidenceSource


@dataclass(frozen=True)
class EvidenceKind:
    path: str
    """The source's class, as `module:Class` within this package."""
    gives: Mapping[str, str]
    """For each column, the stage whose table the trainer reads it from. A later source's column prevails."""
    stores: tuple[str, ...] = ()
    """Further stages whose output goes into the stored model."""
    shows: tuple[str, ...] = ()
    """Stages whose output only explains a story, so that a change in it does not train the writer again."""
    settings: tuple[str, ...] = ()
    """Settings that enter a training's key only if one of its sources lists them."""

    @property
    def source(self) -> type["EvidenceSource"]:
        return resolve_name(f"{__package__}.{self.path}")


_CONCEPTS = {"concepts": "concepts"}
_OF_CONCEPTS = ("data.mine", "concepts.leak_free", "concepts.scope", "concepts.method", "concepts.scores")
_OF_WEIGHTED = (*_OF_CONCEPTS, "concepts.count", "concepts.sparsity")
_OF_SEEN = ("seen", "concepts.scope", "concepts.scores")
_GRAPH, _ATTENTION, _LABELS = ("scene_graphs",), ("network.attention",), {"labels": "objects"}
EVIDENCE = {
    "cnn": EvidenceKind("cnn:CnnVector", {"vector": "features"}),
    "rules": EvidenceKind("rules:MinedRules", _CONCEPTS, ("rules",), settings=_OF_CONCEPTS),
    "calibrated_rules": EvidenceKind(
        "rules:CalibratedRules", _CONCEPTS, ("rules", "calibration"), settings=_OF_CONCEPTS
    ),
    "weighted_rules": EvidenceKind("rules:Weighted", _CONCEPTS, ("weighted_rules",), settings=_OF_WEIGHTED),
    "seen_words": EvidenceKind(
        "seen:SeenWords", {"vector": "features", "concepts": "seen_words"}, settings=_OF_SEEN
    ),
    "seen_rules": EvidenceKind(
        "seen_rules:SeenRules", {"implied": "concepts"}, ("rules",), settings=("data.mine",)
    ),
    # Only stored models have these two. They give the trainer nothing.
    "bridge": EvidenceKind("bridge:TextBridge", {}),
    "text_only": EvidenceKind("bridge:TextOnly", {}),
    "regions": EvidenceKind("graphs:Regions", {"nodes": "objects", **_LABELS}, (), _GRAPH, _ATTENTION),
    "graph_embeddings": EvidenceKind(
        "graphs:GraphEmbeddings", {"nodes": "graph_embeddings", **_LABELS}, (), _GRAPH, _ATTENTION
    ),
    "global_node": EvidenceKind(
        "graphs:GlobalNode", {"global_node": "graph_embeddings", **_LABELS}, (), _GRAPH
    ),
}


def evidence_kind(name: str) -> EvidenceKind:
    if name not in EVIDENCE:
        raise InputError(f"This release has no evidence source {name!r}. It has: {', '.join(EVIDENCE)}.")
    return EVIDENCE[name]


def chosen_evidence(settings: Settings) -> dict[str, EvidenceKind]:
    """A model's sources, in the order in which they see a photo."""
    concepts = "rules"  # those of a rule file lack the counts by album that a calibration is fitted on
    if settings.concepts.method == "weighted":
        concepts = "weighted_rules"
    elif settings.concepts.scores and not settings.rules.file:
        concepts = "calibrated_rules"
    names = {
        "baseline": ["cnn"],
        "vscmr": ["cnn", concepts],
        "graph_global": ["global_node"],
        "regions": ["regions"],
        "sgemb": ["graph_embeddings"],
        "fused": ["cnn", concepts, "graph_embeddings"],
        "seen": ["seen_words", "seen_rules"] if settings.seen.rules else ["seen_words"],
    }[settings.model]
    return {name: evidence_kind(name) for name in (*names, *settings.evidence)}


def column_givers(kinds: Mapping[str, EvidenceKind]) -> dict[str, EvidenceKind]:
    """Each column that the writer gets, with the source that gives it last."""
    return {column: kind for kind in kinds.values() for column in kind.gives}


def stages_read(kinds: Mapping[str, EvidenceKind]) -> set[str]:
    return {stage for kind in kinds.values() for stage in (*kind.gives.values(), *kind.stores, *kind.shows)}
