"""Writing the `graph_embeddings` table from a registered encoder."""

import hashlib
from collections.abc import Iterator
from tempfile import TemporaryFile

import pyarrow as pa
import torch
from safetensors.torch import save

from storymine.models.graphs.graph_encoder import GraphEncoder
from storymine.models.graphs.stored_encoder import load_encoder
from storymine.pipeline import stages
from storymine.pipeline.pinned import PinnedTables
from storymine.pipeline.plan import Plan
from storymine.pipeline.targets import stages_of
from storymine.schemas import GRAPH_EMBEDDINGS
from storymine.store.lineage import Snapshot, fingerprint
from storymine.store.registry import model_folder
from storymine.store.tables import Part
from storymine.store.weights import stored_weights
from storymine.vision.scene_graph import SceneGraph, pack


def write_embeddings(plan: Plan, pinned: dict[Part, Snapshot], uri: str, device: torch.device) -> None:
    """Embed the graphs of every data set that is told, test photos included: the encoder is frozen now."""
    with model_folder(plan.workspace, uri) as folder:
        encoder = load_encoder(folder).to(device)
    # Not the URI: a larger grid that the same encoder wins must not make storytellers stale.
    weights = hashlib.sha256(save(stored_weights(encoder))).hexdigest()
    # Which graphs share a batch depends on the table's files. In float32, that changes some stored digits.
    encoder.double()
    for stage in stages_of(plan, stages.graph_embeddings):
        dataset = stage.output.dataset
        digest = fingerprint([weights, pinned[stages.scene_graphs(plan, dataset)].digest])
        batches = _embedded(
            PinnedTables(plan, pinned).batches("scene_graphs", dataset),
            encoder,
            dataset=dataset,
            encoder_uri=uri,
        )
        record = stage.record(digest, list(pinned.values()))
        # Through a file, because deltalake cannot read one table while it writes another.
        with TemporaryFile(dir=plan.workspace.checkpoints) as file:
            with pa.ipc.new_stream(file, GRAPH_EMBEDDINGS.schema) as writer:
                for batch in batches:
                    writer.write_batch(batch)
            file.seek(0)
            plan.tables.write(stage.output, pa.ipc.open_stream(file), record)


def _embedded(
    batches: Iterator[pa.RecordBatch], encoder: GraphEncoder, dataset: str, encoder_uri: str
) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        graphs = list(map(SceneGraph.from_row, batch.to_pylist()))
        rows = [
            {
                "dataset": dataset,
                "photo_id": photo_id,
                "global_node": pack(nodes[0]),
                "objects": [pack(node) for node in nodes[1:]],
                "encoder": encoder_uri,
            }
            for photo_id, nodes in zip(batch["photo_id"].to_pylist(), encoder.embed(graphs), strict=True)
        ]
        yield pa.RecordBatch.from_pylist(rows, GRAPH_EMBEDDINGS.schema)
