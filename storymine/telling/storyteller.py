"""Stories for raw photos from a trained model. It needs neither Spark nor DeepSpeed."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from schemas import MAX_PHOTOS
from storymine.errors import InputError
from storymine.models.batch import NO_NODES, Photo
from storymine.rules.index import RuleIndex
from storymine.rules.transactions import top_channels
from storymine.store.registry import model_folder
from storymine.store.workspace import Workspace
from storymine.telling.bundle import MANIFEST, Bundle, Manifest
from storymine.vision.backbone import Backbone, load_backbone
from storymine.vision.objects import prepare
from storymine.vision.photos import UnreadablePhoto, open_photo

PhotoSource = str | os.PathLike[str] | bytes


@dataclass(frozen=True)
class Story:
    sentences: tuple[str, ...]
    """One for each photo, in lower case and tokenised, as the model was trained to write them."""
    concepts: tuple[tuple[str, ...], ...]
    """For each photo, the words that the mined rules inferred, the surest first."""

    @property
    def text(self) -> str:
        return " ".join(self.sentences)


class Storyteller:
    """A trained model. Get one with `Storyteller.load`."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle

    @classmethod
    def load(
        cls, uri: str | os.PathLike[str], *, workspace: str | os.PathLike[str] = "workspace"
    ) -> "Storyteller":
        """Load a model from its folder, or from an MLflow URI such as `models:/storymine/1`.

        A URI is looked up at `MLFLOW_TRACKING_URI` when that is set, and else in the workspace's own store.
        """
        with model_folder(Workspace(Path(workspace)), uri) as folder:
            for place in (folder, folder / "artifacts" / "storyteller"):
                if (place / MANIFEST).is_file():
                    return cls(Bundle.load(place))
        raise InputError(f"{uri} is not a storymine storyteller: it has no {MANIFEST}.")

    def tell(self, photos: Sequence[PhotoSource]) -> Story:
        """Tell the story of 1 to 32 photos, each a path or a file's contents, in the order given."""
        manifest, network, graph_parts = self._bundle.manifest, self._bundle.network, self._bundle.graph_parts
        _require_raw_photos(manifest)
        if isinstance(photos, str | bytes | os.PathLike):
            raise InputError("tell takes a list of photos. Put a single photo in a list.")
        if not 1 <= len(photos) <= MAX_PHOTOS:
            raise InputError(f"A story has 1 to {MAX_PHOTOS} photos, not {len(photos)}.")

        if manifest.synthetic:
            warnings.warn(
                "This model learned only from the synthetic sample, and knows nothing of real photos.",
                stacklevel=2,
            )
        backbone = load_backbone(manifest.extractor) if manifest.extractor else None
        for_backbone, for_graphs = [], []
        for number, source in enumerate(photos, 1):
            photo = _open(source, number)
            if backbone:
                for_backbone.append(backbone.resize(photo))
            if manifest.graphs:
                for_graphs.append(prepare(photo, manifest.graphs))
        vectors = (
            self._vectors(backbone, for_backbone) if backbone else np.empty((len(photos), 0), np.float32)
        )
        nodes = (
            graph_parts.nodes(for_graphs, manifest.graphs)
            if graph_parts and manifest.graphs
            else [NO_NODES] * len(photos)
        )
        concepts = self._concepts(vectors)
        sequence = list(map(Photo, vectors, map(network.vocabulary.encode_concepts, concepts), nodes))
        return Story(tuple(network.tell([sequence], manifest.beam, manifest.max_tokens)[0]), concepts)

    def _vectors(self, backbone: Backbone, pixels: list[np.ndarray]) -> np.ndarray:
        vectors, width = backbone.vectors(pixels), self._bundle.manifest.design.feature_width
        if vectors.shape[1] != width:
            raise InputError(
                f"{backbone.name} gives {vectors.shape[1]} channels, but the model learned from vectors of "
                f"{width}: the backbone declared for them is wrong."
            )
        return vectors

    def _concepts(self, vectors: np.ndarray) -> tuple[tuple[str, ...], ...]:
        if self._bundle.rules is None:
            return ((),) * len(vectors)
        inferred = self._index.infer(top_channels(vectors, self._bundle.manifest.top_k)).to_pylist()
        return tuple(tuple(concept["word"] for concept in photo) for photo in inferred)

    @cached_property
    def _index(self) -> RuleIndex:
        return RuleIndex(self._bundle.rules)


def _require_raw_photos(manifest: Manifest) -> None:
    if manifest.design.feature_width and manifest.extractor is None:
        raise InputError(
            "This model cannot take photos: it learned from imported vectors, and the network that made "
            "them was not declared. Ingest them with --backbone and --photo-size, and train again."
        )
    if manifest.graphs and manifest.graphs.detection is None:
        raise InputError(
            f"This model cannot take photos: it learned from graphs that {manifest.graphs.relations} made, "
            "and storymine cannot run that tool. Train on a data set without graphs:PATH."
        )


def _open(photo: PhotoSource, number: int) -> Image.Image:
    try:
        return open_photo(photo if isinstance(photo, bytes) else Path(photo).read_bytes())
    except (UnreadablePhoto, OSError) as error:
        name = f"Photo {number}" if isinstance(photo, bytes) else photo
        raise InputError(f"{name} cannot be read: {error}") from None
