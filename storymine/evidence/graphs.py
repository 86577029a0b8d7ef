"""Evidence from a scene graph: its objects' region features, or a pretrained encoder's embeddings of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa

from storymine.errors import InputError
from storymine.evidence.protocol import Decode, EvidenceSource, Findings, Row, TrainingTables
from storymine.models.graphs.graph_encoder import GraphEncoder
from storymine.models.graphs.stored_encoder import load_encoder, save_encoder
from storymine.store.arrays.matrices import Columns, from_matrices
from storymine.store.registry import model_folder
from storymine.vision.names import object_concepts
from storymine.vision.objects import Prepared, Recipe, find_objects, prepare, relate_objects
from storymine.vision.relation_classifier import RelationClassifier
from storymine.vision.scene_graph import SceneGraph, node_features, unpack
from storymine.vision.spatial_relations import SpatialRelations

_CLASSIFIER, _ENCODER = "relation_classifier", "graph_encoder"


@dataclass
class Regions(EvidenceSource):
    """The region features of the detected objects. Their relations are displayed, but not read."""

    recipe: Recipe
    classifier: RelationClassifier | None
    """None for plain spatial relations."""
    origin: str
    """Where the graphs of the data sets that were trained on or scored came from."""

    @classmethod
    def from_tables(cls, tables: TrainingTables) -> Self:
        # Where only some graphs were imported, the others' recipe can still serve raw photos.
        recipe = min(_recipes(tables, tables.settings.data.train), key=lambda each: each.detection is None)
        origin = describe_graphs(tables, tables.datasets)
        if not recipe.has_classifier:
            return cls(recipe, None, origin)
        with model_folder(tables.workspace, tables.relation_model) as folder:
            return cls(recipe, RelationClassifier.load(folder), origin)

    @staticmethod
    def column(name: str, rows: pa.RecordBatch) -> pa.Array:
        if name == "nodes":
            return from_matrices(list(map(node_features, rows.to_pylist())))
        objects = rows["objects"].cast(pa.list_(pa.struct({"label": pa.string(), "score": pa.float64()})))
        return _labels(objects.to_pylist())

    def shrink(self, decode: Decode) -> Prepared:
        if self.recipe.detection is None:
            raise InputError(
                f"This model cannot take photos: it learned from graphs that {self.recipe.relations} "
                "made, and storymine cannot run that tool. Train on a data set without graphs:PATH."
            )
        return prepare(decode(None), self.recipe)

    def observe(self, shrunk: Sequence[Prepared], earlier: Columns, findings: Sequence[Findings]) -> Columns:
        relater, rows = self.classifier or SpatialRelations(), []
        for photo, row in zip(findings, find_objects(shrunk, self.recipe), strict=True):
            photo.objects = row["objects"]
            photo.relations = relate_objects(row, relater, self.recipe.max_relations)
            rows.append(row | {"relations": photo.relations})
        return {**self._nodes(rows), "labels": _labels(photo.objects for photo in findings)}

    def tags(self) -> dict[str, str]:
        return {"graphs": self.origin}

    def save(self, folder: Path) -> dict[str, Any]:
        if self.classifier:
            self.classifier.save(folder / _CLASSIFIER)
        return self.recipe.model_dump()

    @classmethod
    def load(cls, folder: Path, config: Mapping[str, Any]) -> Self:
        recipe = Recipe.model_validate(config)
        classifier = RelationClassifier.load(folder / _CLASSIFIER) if recipe.has_classifier else None
        return cls(recipe, classifier, recipe.describe())

    def _nodes(self, rows: Sequence[Row]) -> Columns:
        return {"nodes": from_matrices(list(map(node_features, rows)))}


class GraphEmbeddings(Regions):
    """SGEmb: the pretrained graph encoder's embeddings take the place of the region features."""

    encoder: GraphEncoder

    @classmethod
    def from_tables(cls, tables: TrainingTables) -> Self:
        source = super().from_tables(tables)
        uri = tables.first("graph_embeddings", tables.settings.data.train[0], "encoder")
        with model_folder(tables.workspace, uri) as folder:
            source.encoder = load_encoder(folder)
        return source

    @staticmethod
    def column(name: str, rows: pa.RecordBatch) -> pa.Array:
        if name == "labels":
            return Regions.column(name, rows)
        objects = rows["objects"].to_pylist() if name == "nodes" else [[]] * len(rows)
        graphs = zip(rows["global_node"].to_pylist(), objects, strict=True)
        return from_matrices([unpack([global_node, *others]) for global_node, others in graphs])

    def save(self, folder: Path) -> dict[str, Any]:
        save_encoder(self.encoder, folder / _ENCODER)
        return super().save(folder)

    @classmethod
    def load(cls, folder: Path, config: Mapping[str, Any]) -> Self:
        source = super().load(folder, config)
        source.encoder = load_encoder(folder / _ENCODER)
        return source

    def _nodes(self, rows: Sequence[Row]) -> Columns:
        return {"nodes": from_matrices(self._embedded(rows))}

    def _embedded(self, rows: Sequence[Row]) -> list[np.ndarray]:
        return self.encoder.embed([SceneGraph.from_row(row, self.encoder.design.residual) for row in rows])


class GlobalNode(GraphEmbeddings):
    """Only the embedding of the graph's global node."""

    def _nodes(self, rows: Sequence[Row]) -> Columns:
        return {"global_node": from_matrices([nodes[:1] for nodes in self._embedded(rows)])}


def describe_graphs(tables: TrainingTables, datasets: Iterable[str]) -> str:
    return "; and ".join(recipe.describe() for recipe in _recipes(tables, datasets))


def _recipes(tables: TrainingTables, datasets: Iterable[str]) -> list[Recipe]:
    """The distinct ways in which the data sets' graphs were made."""
    stored = filter(None, (tables.first("scene_graphs", name, "recipe") for name in datasets))
    return list(dict.fromkeys(map(Recipe.model_validate_json, stored)))


def _labels(photos: Iterable[Sequence[Row]]) -> pa.Array:
    words = [[concept["word"] for concept in object_concepts(objects)] for objects in photos]
    return pa.array(words, pa.list_(pa.string()))
