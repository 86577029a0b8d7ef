from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st

from storymine.models.graphs.graph_batch import GraphBatch
from storymine.models.graphs.graph_encoder import EncoderDesign, GraphEncoder
from storymine.models.graphs.graph_transformer import GraphTransformerLayer
from storymine.models.graphs.label_generator import END, PADDING, LabelGenerator
from storymine.models.graphs.mrgcn import MRGCNLayer
from storymine.models.graphs.stored_encoder import load_encoder, save_encoder
from storymine.vision.scene_graph import Relation, SceneGraph

KINDS = pytest.mark.parametrize("kind", ["mrgcn", "transformer"])
WIDTH, LABELS = 6, ("on", "near", "holds")


@st.composite
def edge_lists(draw):
    """A node count and (subject, object, label) edges, loops and repeats included."""
    node = st.integers(0, (count := draw(st.integers(1, 6))) - 1)
    return count, draw(st.lists(st.tuples(node, node, st.integers(0, 2)), max_size=12))


def batch_of(count, edges):
    torch.manual_seed(count + len(edges))
    columns = torch.tensor(edges, dtype=torch.long).reshape(-1, 3).T
    return GraphBatch(
        torch.randn(count, WIDTH), columns[:2], columns[2], torch.zeros(count, dtype=torch.long)
    )


@settings(max_examples=40)
@given(edge_lists())
@example((1, []))
@example((4, []))
@example((3, [(0, 1, 2), (0, 1, 2), (0, 1, 1), (1, 0, 2)]))
def test_the_mrgcn_layer_is_equation_1(graph):
    batch, layer = batch_of(*graph), MRGCNLayer(WIDTH, 5, labels=3)
    for node, result in enumerate(layer(batch.nodes, batch)):
        total = layer.own.weight @ batch.nodes[node]
        for subject, target, label in graph[1]:
            if target == node:
                total = total + (layer.incoming.weight @ batch.nodes[subject]) * layer.label.weight[label]
            if subject == node:
                total = total + (layer.outgoing.weight @ batch.nodes[target]) * layer.label.weight[label]
        torch.testing.assert_close(result, total.relu())


@settings(max_examples=25)
@given(edge_lists())
@example((1, []))
@example((3, [(0, 1, 2), (0, 1, 2), (1, 0, 2)]))
def test_the_transformer_layer_is_attention_over_all_nodes_written_as_loops(graph):
    batch, layer = batch_of(*graph), GraphTransformerLayer(WIDTH, 8, labels=3)
    nodes = layer.widen(batch.nodes)
    queries, keys_values = layer.query_key_value(nodes).split([8, 16], 1)
    for node, result in enumerate(layer(batch.nodes, batch)):
        seen = keys_values.clone()
        for subject, target, label in graph[1]:
            if target == node:
                seen[subject] += layer.relation.weight[2 * label]
            if subject == node:
                seen[target] += layer.relation.weight[2 * label + 1]
        heads = zip(queries[node].chunk(4), *(half.chunk(4, 1) for half in seen.chunk(2, 1)), strict=True)
        message = torch.cat([(keys @ query / 2**0.5).softmax(0) @ values for query, keys, values in heads])
        merged = nodes[node] + layer.merge(message)
        torch.testing.assert_close(result, merged + layer.feed_forward(merged))


def encoder_of(kind, relations=LABELS, **form):
    torch.manual_seed(0)
    design = EncoderDesign(
        kind=kind, feature_width=WIDTH, width=16, layers=2, dropout=0.5, relations=relations, **form
    )
    return GraphEncoder(design).eval()


def random_graph(seed, objects):
    random = np.random.default_rng(seed)
    pairs = [random.choice(objects, 2, replace=False).tolist() for _ in range(2 * objects - 2)]
    relations = [Relation(*pair, str(random.choice(LABELS)), 1.0) for pair in pairs]
    return SceneGraph(
        ["thing"] * objects, random.normal(size=(objects + 1, WIDTH)).astype(np.float16), relations
    )


def encoded(encoder, *graphs):
    return encoder(encoder.collate(graphs))


@KINDS
@pytest.mark.parametrize("seed", range(4))
def test_reordering_the_objects_changes_no_embedding_and_no_pretraining_loss(kind, seed):
    encoder, graph = encoder_of(kind), random_graph(seed, 5)
    order = np.random.default_rng(seed).permutation(5)
    place, rows = order.argsort().tolist(), [0, *(order + 1)]
    moved = [
        each._replace(subject=place[each.subject], object=place[each.object]) for each in graph.relations
    ]
    shuffled = SceneGraph(["other"] * 5, graph.nodes[rows], moved[::-1])
    torch.testing.assert_close(encoded(encoder, shuffled), encoded(encoder, graph)[rows])

    generator, targets = LabelGenerator(encoder, 4, 8, 0.0).eval(), torch.tensor([[3, 1, 2, END]])
    torch.testing.assert_close(*(generator(encoder.collate([each]), targets) for each in (graph, shuffled)))


@KINDS
@pytest.mark.parametrize("changed", [Relation(0, 1, "near", 1.0), Relation(1, 0, "on", 1.0)])
def test_an_edges_label_and_direction_change_the_embeddings_unless_relations_are_ablated(kind, changed):
    graph = replace(random_graph(0, 3), relations=[Relation(0, 1, "on", 1.0)])
    other, encoder, ablated = replace(graph, relations=[changed]), encoder_of(kind), encoder_of(kind, ())
    # The global node and the edge's two ends. The third object is beyond two mRGCN layers' reach.
    assert (encoded(encoder, graph) - encoded(encoder, other))[:3].abs().amax(1).min() > 1e-3
    assert torch.equal(encoded(ablated, graph), encoded(ablated, other))


@KINDS
def test_a_graph_is_encoded_and_scored_the_same_in_any_batch(kind):
    encoder, graphs = encoder_of(kind), [random_graph(1, 3), random_graph(2, 0), random_graph(3, 1)]
    torch.testing.assert_close(
        encoded(encoder, *graphs), torch.cat([encoded(encoder, each) for each in graphs])
    )

    generator = LabelGenerator(encoder, 4, 8, 0.0).eval()
    targets = torch.tensor([[3, 1, 2, END], [END, PADDING, PADDING, PADDING], [2, END, PADDING, PADDING]])
    alone = [
        generator(encoder.collate([g]), t[t != PADDING][None]) for g, t in zip(graphs, targets, strict=True)
    ]
    torch.testing.assert_close(generator(encoder.collate(graphs), targets), sum(alone))


@KINDS
def test_every_parameter_has_a_gradient_on_a_photo_without_objects(kind):
    generator = LabelGenerator(encoder := encoder_of(kind), 4, 8, 0.0)
    generator(encoder.collate([random_graph(0, 0)]), torch.tensor([[END]])).backward()
    assert all(weight.grad is not None for weight in generator.parameters())


@KINDS
def test_a_stored_encoder_gives_the_same_embeddings(kind, tmp_path):
    save_encoder(encoder := encoder_of(kind, residual=True), tmp_path)
    graph = random_graph(0, 4)
    np.testing.assert_array_equal(load_encoder(tmp_path).embed([graph])[0], encoder.embed([graph])[0])


def standardised(rows):
    return (rows - rows.mean(-1, keepdims=True)) / rows.std(-1, keepdims=True)


@KINDS
@pytest.mark.parametrize("edges", [True, False])
def test_the_residual_path_keeps_each_feature_and_adds_its_own_graphs_global_node(kind, edges):
    graphs = [random_graph(1, 3), random_graph(2, 0), random_graph(3, 2)]
    learned = encoder_of(kind, edges=edges).embed(graphs)
    for graph, found, rest in zip(
        graphs, encoder_of(kind, edges=edges, residual=True).embed(graphs), learned, strict=True
    ):
        nodes = standardised(graph.nodes.astype(np.float32))
        np.testing.assert_allclose(found[:, :WIDTH], standardised(nodes + edges * nodes[0]), atol=5e-3)
        np.testing.assert_array_equal(found[:, WIDTH:], rest)


def test_without_edges_a_nodes_embedding_depends_on_no_other_node():
    encoder, graph = encoder_of("mrgcn", edges=False), random_graph(0, 3)
    alone = [encoded(encoder, SceneGraph([], node[None], [])) for node in graph.nodes]
    torch.testing.assert_close(encoded(encoder, graph), torch.cat(alone))
