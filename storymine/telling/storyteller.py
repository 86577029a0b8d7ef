"""Stories for raw photos from a trained model. It needs neither Spark nor DeepSpeed."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from schemas import MAX_PHOTOS, RULES
from storymine.errors import InputError
from storymine.models.batch import Photo
from storymine.rules.index import RuleIndex
from storymine.rules.transactions import top_channels
from storymine.store.workspace import Workspace
from storymine.telling.bundle import MANIFEST, Bundle
from storymine.vision.backbone import load_backbone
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
        if Path(uri).is_dir():
            return cls(_bundle_under(Path(uri), uri))
        from storymine.store.registry import Registry

        with TemporaryDirectory() as folder:
            return cls(
                _bundle_under(Registry(Workspace(Path(workspace))).download(str(uri), Path(folder)), uri)
            )

    def tell(self, photos: Sequence[PhotoSource]) -> Story:
        """Tell the story of 1 to 32 photos, each a path or a file's contents, in the order given."""
        manifest, network = self._bundle.manifest, self._bundle.network
        if manifest.extractor is None:
            raise InputError(
                "This model cannot take photos: it learned from imported vectors, and the network that made "
                "them was not declared. Ingest them with --backbone and --photo-size, and train again."
            )
        if isinstance(photos, str | bytes | os.PathLike):
            raise InputError("tell takes a list of photos. Put a single photo in a list.")
        if not 1 <= len(photos) <= MAX_PHOTOS:
            raise InputError(f"A story has 1 to {MAX_PHOTOS} photos, not {len(photos)}.")
        backbone = load_backbone(manifest.extractor)
        vectors = backbone.vectors(
            [backbone.resize(_open(photo, number)) for number, photo in enumerate(photos, 1)]
        )
        if vectors.shape[1] != manifest.design.feature_width:
            raise InputError(
                f"{manifest.extractor.backbone} gives {vectors.shape[1]} channels, but the model learned "
                f"from vectors of {manifest.design.feature_width}: the backbone declared for them is wrong."
            )
        inferred = self._index.infer(top_channels(vectors, manifest.top_k).tolist()).to_pylist()
        concepts = tuple(tuple(concept["word"] for concept in photo) for photo in inferred)
        sequence = [
            Photo(vector, network.vocabulary.encode_concepts(words))
            for vector, words in zip(vectors, concepts, strict=True)
        ]
        return Story(tuple(network.tell([sequence], manifest.beam, manifest.max_tokens)[0]), concepts)

    @cached_property
    def _index(self) -> RuleIndex:
        rules = self._bundle.rules
        return RuleIndex(RULES.schema.empty_table() if rules is None else rules)


def _bundle_under(folder: Path, uri: object) -> Bundle:
    for place in (folder, folder / "artifacts" / "storyteller"):
        if (place / MANIFEST).is_file():
            return Bundle.load(place)
    raise InputError(f"{uri} is not a storymine storyteller: it has no {MANIFEST}.")


def _open(photo: PhotoSource, number: int) -> Image.Image:
    try:
        return open_photo(photo if isinstance(photo, bytes) else Path(photo).read_bytes())
    except (UnreadablePhoto, OSError) as error:
        name = f"Photo {number}" if isinstance(photo, bytes) else photo
        raise InputError(f"{name} cannot be read: {error}") from None
