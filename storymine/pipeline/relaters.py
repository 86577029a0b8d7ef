"""What gives scene graphs their relations: geometry alone, or a trained classifier."""

import hashlib

from storymine.store.registry import model_folder
from storymine.store.workspace import Workspace
from storymine.vision.scene_graph import SPATIAL, Relater


def load_relater(workspace: Workspace, uri: str) -> Relater:
    if uri == SPATIAL:
        from storymine.vision.spatial_relations import SpatialRelations

        return SpatialRelations()
    from storymine.vision.relation_classifier import RelationClassifier

    with model_folder(workspace, uri) as folder:
        return RelationClassifier.load(folder)


def relater_digest(workspace: Workspace, uri: str) -> str:
    """A hash of the model itself: an alias can move, and a folder can be written again."""
    if uri == SPATIAL:
        return SPATIAL
    digest = hashlib.sha256()
    with model_folder(workspace, uri) as folder:
        for path in sorted([*folder.glob("*.json"), *folder.glob("*.safetensors")]):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
