"""The kinds of evidence source, and the one place that chooses among them.

A source gives a writer named columns, with one row for each photo:

    vector       list<float32>: the whole photo as one vector
    concepts     list<struct<word, score, …>>: words for what the photo shows, the best score first
    nodes        list<list<float16>>: the scene graph's global node, and then a node for each object
    global_node  the same, without the objects
    labels       list<string>: the words of the detected objects' labels
    picture      binary: a small JPEG of the photo, only where the user lets it be sent to a writer by URL

A source's class is named by its import path, since planning a run must not load torch.
"""

from collections.abc import Mapping, Sequence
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
    only_replaces: bool = False
    """Whether it gives a column only where an earlier source does."""

    @property
    def source(self) -> type["EvidenceSource"]:
        return resolve_name(f"{__package__}.{self.path}")


_CONCEPTS = {"concepts": "concepts"}
_OF_CONCEPTS = ("data.mine", "concepts.leak_free", "concepts.scope", "concepts.method", "concepts.scores")
_OF_WEIGHTED = (*_OF_CONCEPTS, "concepts.count", "concepts.sparsity")
_GRAPH, _ATTENTION, _LABELS = ("scene_graphs",), ("network.attention",), {"labels": "objects"}
EVIDENCE = {
    "cnn": EvidenceKind("cnn:CnnVector", {"vector": "features"}),
    "rules": EvidenceKind("rules:MinedRules", _CONCEPTS, ("rules",), settings=_OF_CONCEPTS),
    "weighted_rules": EvidenceKind("rules:Weighted", _CONCEPTS, ("weighted_rules",), settings=_OF_WEIGHTED),
    "seen_words": EvidenceKind(
        "seen:SeenWords", {"concepts": "seen_words"}, settings=("seen", "concepts.scope", "concepts.scores")
    ),
    "bridge": EvidenceKind(
        "bridge:TextBridge", {"vector": "bridged", "concepts": "bridged"}, ("bridge",), only_replaces=True
    ),
    "text_only": EvidenceKind("bridge:TextOnly", {"vector": "bridged"}),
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


def chosen_evidence(settings: Settings, without_photos: Sequence[str] = ()) -> dict[str, EvidenceKind]:
    """A model's sources, in the order in which they see a photo.

    `without_photos` are the data sets of text alone that it reads. If any, photos are bridged to text.
    """
    concepts = "weighted_rules" if settings.concepts.method == "weighted" else "rules"
    names = {
        "baseline": ["cnn"],
        "vscmr": ["cnn", concepts],
        "graph_global": ["global_node"],
        "regions": ["regions"],
        "sgemb": ["graph_embeddings"],
        "fused": ["cnn", concepts, "graph_embeddings"],
        "seen": ["cnn", "seen_words"],
    }[settings.model]
    if without_photos:
        text = min(without_photos)
        if not {"cnn", concepts}.issuperset(names):
            raise InputError(
                f"model={settings.model} needs photos, and {text} has no photos. Use vscmr or baseline."
            )
        if concepts in names and not settings.data.mine:
            raise InputError(
                f"{text} has no photos, and concepts are learned from some that have text. Add those, as in "
                "--data captions:PATH, or set model=baseline for a model that cannot take photos."
            )
        names = [*names, "bridge"] if settings.data.mine else ["text_only"]
    return {name: evidence_kind(name) for name in (*names, *settings.evidence)}


def column_givers(kinds: Mapping[str, EvidenceKind]) -> dict[str, EvidenceKind]:
    """Each column that the writer gets, with the source that gives it last."""
    givers: dict[str, EvidenceKind] = {}
    for kind in kinds.values():
        givers |= {column: kind for column in kind.gives if column in givers or not kind.only_replaces}
    return givers


def stages_read(kinds: Mapping[str, EvidenceKind]) -> set[str]:
    return {stage for kind in kinds.values() for stage in (*kind.gives.values(), *kind.stores, *kind.shows)}
