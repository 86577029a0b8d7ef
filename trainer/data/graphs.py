"""Scene graphs for pretraining."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from storymine.pipeline.pinned import PinnedTables
from storymine.pipeline.pretraining import GraphPhoto
from storymine.store.arrays.matrices import from_matrices, to_matrix
from storymine.trainer.data.spool import SpooledTable, spool
from storymine.vision.scene_graph import Relation, SceneGraph, node_features


class SpooledGraphs:
    """The graphs of some photos."""

    def __init__(self, table: SpooledTable, photos: Sequence[GraphPhoto]) -> None:
        self._table = table
        self._rows = table.find(pa.array(f"{photo.dataset}/{photo.photo_id}" for photo in photos))

    def __len__(self) -> int:
        return len(self._rows)

    def column(self, name: str) -> pa.Array:
        """The `labels` or the `relations` of all the graphs."""
        return self._table.take(name, self._rows)

    def take(self, numbers: np.ndarray) -> list[SceneGraph]:
        labels, nodes, relations = (
            self._table.take(x, self._rows[numbers]) for x in ("labels", "nodes", "relations")
        )
        return [
            SceneGraph(names, to_matrix(features.values), [Relation(**each) for each in edges])
            for names, features, edges in zip(labels.to_pylist(), nodes, relations.to_pylist(), strict=True)
        ]


def load_graphs(
    tables: PinnedTables, split: Mapping[str, Sequence[GraphPhoto]], folder: Path
) -> tuple[SpooledGraphs, SpooledGraphs]:
    """Spool the graphs in `folder`, and return those for training and those for validation."""
    residual = tables.plan.settings.pretraining.residual

    def batches() -> Iterator[pa.RecordBatch]:
        for dataset in tables.plan.pretrained:
            for rows in tables.batches("scene_graphs", dataset):
                photos = rows.select(["objects", "photo_feature"]).to_pylist()
                labels = [[each["label"] for each in photo["objects"]] for photo in photos]
                yield pa.record_batch(
                    {
                        "id": pc.binary_join_element_wise(dataset, rows["photo_id"], "/"),
                        "labels": pa.array(labels, pa.list_(pa.string())),
                        "nodes": from_matrices([node_features(photo, residual) for photo in photos]),
                        "relations": rows["relations"],
                    }
                )

    table = spool(folder, {"graphs": batches})["graphs"]
    return SpooledGraphs(table, split["train"]), SpooledGraphs(table, split["val"])
