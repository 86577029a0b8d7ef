"""From raw photos to what a story network reads, by the very code that the Spark jobs run."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from schemas import MAX_PHOTOS
from storymine.errors import InputError
from storymine.models.batch import NO_NODES, NO_VECTOR, Photo
from storymine.rules.index import RuleIndex
from storymine.rules.transactions import top_channels
from storymine.telling.bundle import Bundle
from storymine.telling.explanation import Concept
from storymine.vision.backbone import Backbone, load_backbone
from storymine.vision.detector import Detector, load_detector
from storymine.vision.names import first_of_each, label_words
from storymine.vision.objects import Row, prepare
from storymine.vision.photos import UnreadablePhoto, open_file, open_photo

PhotoSource = str | os.PathLike[str] | bytes
_PICTURE_SIDE = 720


@dataclass
class Seen:
    """One photo. What the model does not use stays empty."""

    name: str
    picture: Image.Image | None = None
    pixels: np.ndarray = field(default_factory=lambda: NO_VECTOR)
    """As the backbone saw them."""
    vector: np.ndarray = field(default_factory=lambda: NO_VECTOR)
    concepts: list[Concept] = field(default_factory=list)
    for_detector: Any = None
    """As a bridge's detector sees them."""
    graph: Row = field(default_factory=lambda: {"objects": [], "relations": []})
    nodes: np.ndarray = field(default_factory=lambda: NO_NODES)


class Perception:
    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle

    @property
    def backbone(self) -> Backbone | None:
        extractor = self._bundle.manifest.extractor
        return load_backbone(extractor) if extractor else None

    def see(self, photos: Sequence[PhotoSource], pictures: bool = False) -> list[Seen]:
        """Each photo is shrunk before the next is decoded. `pictures` keeps a copy that is fit to show."""
        self._check(len(photos))
        backbone, recipe, parts = self.backbone, self._bundle.manifest.graphs, self._bundle.graph_parts
        seen, prepared = [], []
        for number, source in enumerate(photos, 1):
            seen.append(each := Seen(f"Photo {number}" if isinstance(source, bytes) else os.fspath(source)))
            decoded = cache(partial(_open, source, each.name))
            if backbone:
                each.pixels = backbone.resize(decoded(backbone.least_side))
            if recipe:
                prepared.append(prepare(decoded(None), recipe))
            if self._detector:
                each.for_detector = self._detector.prepare(decoded(None))
            if pictures:
                each.picture = decoded(None)
                each.picture.thumbnail((_PICTURE_SIDE, _PICTURE_SIDE))
        if self._detector:
            for each, found in zip(seen, self._detector.detect([x.for_detector for x in seen]), strict=True):
                each.graph = {"objects": found, "relations": []}
        if backbone:
            self._add_concepts(backbone, seen)
        if parts and recipe:
            rows = parts.rows(prepared, recipe)
            for each, row, nodes in zip(seen, rows, parts.nodes(rows), strict=True):
                each.graph, each.nodes = row, nodes
        return seen

    def inputs(self, seen: Sequence[Seen]) -> list[Photo]:
        vocabulary, photos = self._bundle.network.vocabulary, []
        for each in seen:
            words, scores = vocabulary.encode_scored({x.word: x.confidence for x in each.concepts})
            # A bridge's objects are among the concepts.
            labels = [] if self._detector else label_words([x["label"] for x in each.graph["objects"]])
            photos.append(Photo(each.vector, words, each.nodes, scores, vocabulary.encode_labels(labels)))
        return photos

    def _add_concepts(self, backbone: Backbone, seen: Sequence[Seen]) -> None:
        manifest, vectors = self._bundle.manifest, backbone.vectors([each.pixels for each in seen])
        bridge = self._bundle.bridge
        if vectors.shape[1] != (width := bridge.channels if bridge else manifest.design.feature_width):
            raise InputError(
                f"{backbone.name} gives {vectors.shape[1]} channels, but the model learned from vectors of "
                f"{width}: the backbone declared for them is wrong."
            )
        read = bridge.vectors(vectors) if bridge else vectors
        for each, vector, concepts in zip(seen, read, self._inferred(vectors), strict=True):
            each.vector, each.concepts = vector, concepts
        if bridge and manifest.design.concept_scope:
            for each, names in zip(
                seen, bridge.names(vectors, [x.graph["objects"] for x in seen]), strict=True
            ):
                named = [Concept(name.word, name.score, 0, 0, (), named_by=name.source) for name in names]
                ranked = sorted([*each.concepts, *named], key=lambda x: (-x.confidence, x.word))
                each.concepts = list(first_of_each(ranked, lambda concept: concept.word))

    def _inferred(self, vectors: np.ndarray) -> list[list[Concept]]:
        manifest, weighted = self._bundle.manifest, self._bundle.weighted
        if weighted and manifest.weighted_concepts:
            found = weighted.infer(vectors, manifest.weighted_concepts).to_pylist()
        elif self._index:
            found = self._index.infer(top_channels(vectors, manifest.top_k)).to_pylist()
        else:
            return [[] for _ in vectors]

        def concept(vector: np.ndarray, row: Row) -> Concept:
            reasons = weighted.reasons(vector, row["word"]) if weighted else ()
            channels = tuple(reason.channel for reason in reasons) or tuple(row["antecedent"])
            return Concept(
                row["word"], row["score"], row["count"], row["antecedent_count"], channels, reasons
            )

        return [[concept(vector, row) for row in rows] for vector, rows in zip(vectors, found, strict=True)]

    @cached_property
    def _detector(self) -> Detector | None:
        bridge, with_concepts = self._bundle.bridge, self._bundle.manifest.design.concept_scope
        detection = bridge.recipe.detection if bridge and with_concepts else None
        return load_detector(detection) if detection else None

    @cached_property
    def _index(self) -> RuleIndex | None:
        return None if self._bundle.rules is None else RuleIndex(self._bundle.rules)

    def _check(self, photos: int) -> None:
        manifest = self._bundle.manifest
        if manifest.bridged and manifest.extractor is None:
            raise InputError(
                "This model cannot take photos: it learned from text, with no photos of a known backbone to "
                "bridge it to. Add a data set of photos with captions, and train again."
            )
        if manifest.design.feature_width and manifest.extractor is None:
            raise InputError(
                "This model cannot take photos: it learned from imported vectors, and the network that made "
                "them was not declared. Ingest them with --backbone and --photo-size, and train again."
            )
        if manifest.graphs and manifest.graphs.detection is None:
            raise InputError(
                f"This model cannot take photos: it learned from graphs that {manifest.graphs.relations} "
                "made, and storymine cannot run that tool. Train on a data set without graphs:PATH."
            )
        if not 1 <= photos <= MAX_PHOTOS:
            raise InputError(f"A story has 1 to {MAX_PHOTOS} photos, not {photos}.")


def _open(photo: PhotoSource, name: str, least_side: int | None) -> Image.Image:
    try:
        if isinstance(photo, bytes):
            return open_photo(photo, least_side)
        with open_file(Path(photo).expanduser()) as file:
            return open_photo(file, least_side)
    except (UnreadablePhoto, OSError) as error:
        raise InputError(f"{name} cannot be read: {getattr(error, 'strerror', None) or error}.") from None
