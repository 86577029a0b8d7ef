"""Writing the `graph_embeddings` table from a registered encoder."""

import hashlib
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
    """Embed the graphs of each data set with stories. That includes test photos: the encoder is frozen."""
    with model_folder(plan.workspace, uri) as folder:
        encoder = load_encoder(folder).to(device)
    # The digest omits the URI, so that a larger grid with the same winner leaves storytellers current.
    weights = hashlib.sha256(save(stored_weights(encoder))).hexdigest()
    # Which graphs share a batch depends on the table's files. In float32, that changes some stored digits.
    encoder.double()
    for stage in stages_of(plan, stages.graph_embeddings):
        dataset = stage.output.dataset
        digest = fingerprint([weights, pinned[stages.scene_graphs(plan, dataset)].digest])
        record = stage.record(digest, list(pinned.values()))
        # Through a file, because deltalake cannot read one table while it writes another.
        with TemporaryFile(dir=plan.workspace.checkpoints) as file:
            with pa.ipc.new_stream(file, GRAPH_EMBEDDINGS.schema) as writer:
                for graphs in PinnedTables(plan, pinned).batches("scene_graphs", dataset):
                    writer.write_batch(_embedded(graphs, encoder, uri))
            file.seek(0)
            plan.tables.write(stage.output, pa.ipc.open_stream(file), record)


def _embedded(batch: pa.RecordBatch, encoder: GraphEncoder, uri: str) -> pa.RecordBatch:
    graphs = encoder.embed([SceneGraph.from_row(row, encoder.design.residual) for row in batch.to_pylist()])
    columns = {
        **batch.select(["dataset", "photo_id"]).to_pydict(),
        "global_node": [pack(nodes[0]) for nodes in graphs],
        "objects": [list(map(pack, nodes[1:])) for nodes in graphs],
        "encoder": [uri] * len(graphs),
    }
    return pa.RecordBatch.from_pydict(columns, GRAPH_EMBEDDINGS.schema)
