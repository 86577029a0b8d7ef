"""A graph encoder as it is stored: JSON and safetensors."""

import json
from pathlib import Path

from safetensors.torch import load_file

from storymine.models.graphs.graph_encoder import EncoderDesign, GraphEncoder
from storymine.store.files import read_versioned
from storymine.store.weights import stored_weights, write_weights

FORMAT_VERSION = 2  # format 1 lacks `edges` and `residual`, whose defaults describe it
_MANIFEST, _WEIGHTS = "graph_encoder.json", "weights.safetensors"


def save_encoder(encoder: GraphEncoder, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    manifest = {"format_version": FORMAT_VERSION, "design": encoder.design.model_dump()}
    (folder / _MANIFEST).write_text(json.dumps(manifest, indent=1))
    write_weights(stored_weights(encoder), folder / _WEIGHTS)


def load_encoder(folder: Path) -> GraphEncoder:
    manifest = read_versioned(folder / _MANIFEST, FORMAT_VERSION)
    encoder = GraphEncoder(EncoderDesign.model_validate(manifest["design"]))
    encoder.load_state_dict(load_file(folder / _WEIGHTS))
    return encoder.eval()
