"""Checking that a registered model's files are complete, without loading the model."""

import json
from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError, safe_open

SIZES_TAG = "storymine.file_sizes"
_WEIGHTS = "weights.safetensors"
_MANIFESTS = ("storyteller.json", "graph_encoder.json", "relation_classifier.json")


def file_sizes(folder: Path) -> str:
    """The value of `SIZES_TAG` for a model that is saved in `folder`."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return json.dumps({path.relative_to(folder).as_posix(): path.stat().st_size for path in files})


def lost_model_file(folder: Path, tags: Mapping[str, str]) -> Path | None:
    """A file of the model that is missing or cut short. Without `SIZES_TAG`, only weights are checked."""
    if SIZES_TAG in tags:
        sizes = {folder / name: size for name, size in json.loads(tags[SIZES_TAG]).items()}
        lost = (path for path, size in sizes.items() if not path.is_file() or path.stat().st_size < size)
    else:
        networks = {each.parent for name in _MANIFESTS for each in folder.rglob(name)} or {folder}
        weights = {*(each / _WEIGHTS for each in networks), *folder.rglob("*.safetensors")}
        lost = (path for path in weights if not has_whole_weights(path))
    return min(lost, default=None)


def has_whole_weights(path: Path) -> bool:
    """Whether a safetensors file is as long as its header says."""
    try:
        path.open("rb").close()  # safetensors would report a lack of permission as a missing file
        safe_open(path, "numpy")
    except (FileNotFoundError, SafetensorError):
        return False
    return True
