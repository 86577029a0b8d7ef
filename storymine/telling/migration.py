"""The migration of a storyteller's manifest from formats 1 and 2, which had a field for each option."""

from pathlib import Path
from typing import Any

from safetensors.numpy import load_file


def with_parts(old: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The same model as a list of parts. Its data files keep their names."""
    old = {"graphs": None, "steering": {}, "weighted_concepts": None, "bridged": False} | old
    design, graph, bridge = old["design"], old["design"].get("graph"), folder / "bridge.safetensors"
    evidence: dict[str, Any] = {}
    if old["bridged"] and not (old["extractor"] or bridge.exists()):
        evidence["text_only"] = {}
    elif design["feature_width"]:
        width = len(load_file(bridge)["map"]) if old["bridged"] else design["feature_width"]
        evidence["cnn"] = {"extractor": old["extractor"], "width": width}
        if old["weighted_concepts"]:
            evidence["weighted_rules"] = {"count": old["weighted_concepts"]}
        elif design["concept_scope"]:
            evidence["rules"] = {"top_k": old["top_k"]}
        if old["bridged"]:
            evidence["bridge"] = {}
    if graph:
        embedded = "global_node" if graph["view"] == "global_node" else "graph_embeddings"
        evidence[embedded if graph["embedded"] else "regions"] = old["graphs"]
    writer = {name: old[name] for name in ("format_version", "design", "max_tokens")}
    writer["decoding"] = old["steering"] | {"beam": old["beam"]}
    return {
        "model": old["model"],
        "synthetic": old["synthetic"],
        "evidence": [{"kind": kind, "config": config} for kind, config in evidence.items()],
        "writer": {"kind": "word_level", "config": writer},
    }
