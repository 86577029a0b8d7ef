import numpy as np
import pytest
import torch

from storymine.conf.settings import Network
from storymine.models.writers.word_level.design import Design, GraphInput
from storymine.text.vocabulary import END, Vocabulary
from tests.plain_story_network import Photo, batch_of

RANDOM = np.random.default_rng(0)
PHOTOS = [
    Photo(
        RANDOM.normal(size=3).astype(np.float32),
        nodes=RANDOM.normal(size=(1 + objects, 4)).astype(np.float16),
    )
    for objects in (3, 0, 1, 5)
]
PLAIN_SCORES = {
    "dot": lambda _, query, key, place: key @ query / 2,
    "additive": lambda it, query, key, place: it.score(torch.tanh(it.query(query) + it.key(key)))[0],
    "location": lambda it, query, key, place: it.score(query)[place],
    "key_only": lambda it, query, key, place: it.score(key)[0],
}


def network_of(view, attention="dot", feature_width=None):
    torch.manual_seed(0)
    graph = GraphInput(view=view, width=4, max_objects=6)
    sizes = Network(hidden=8, embedding=4, output=4, attention=attention)
    design = Design(network=sizes, feature_width=feature_width, graph=graph, concept_scope=None)
    return design.build(Vocabulary(["a"])).eval()


@pytest.mark.parametrize("attention", PLAIN_SCORES)
def test_attention_weighs_only_a_photos_own_objects_or_else_its_global_node(attention):
    network = network_of("objects", attention)
    (view,) = network.photo_encoder.views
    for photo, result in zip(PHOTOS, view(batch_of(network, [PHOTOS])), strict=True):
        query, *keys = torch.from_numpy(photo.nodes).float()
        scores = [
            PLAIN_SCORES[attention](view.attention, query, key, place) for place, key in enumerate(keys)
        ]
        torch.testing.assert_close(
            result, torch.stack(scores).softmax(0) @ torch.stack(keys) if keys else query
        )


@pytest.mark.parametrize("attention", PLAIN_SCORES)
def test_every_parameter_has_a_gradient_on_a_photo_without_objects(attention):
    network = network_of("objects", attention, feature_width=3)
    network(batch_of(network, [PHOTOS[1:2]]), torch.tensor([[END]]), torch.tensor([1])).backward()
    assert all(weight.grad is not None for weight in network.parameters())


def test_a_second_view_starts_silent_and_can_learn_to_speak():
    network, photo = network_of("objects", feature_width=3), PHOTOS[0]
    one, other = (
        network.photo_encoder(batch_of(network, [[Photo(photo.vector, nodes=each.nodes)]]))
        for each in PHOTOS[:2]
    )
    assert torch.equal(one, other)
    one.sum().backward()
    assert network.photo_encoder.projections[1][1].weight.grad.any()


@pytest.mark.parametrize(
    ("view", "feature_width", "read"),
    [
        ("global_node", None, {"global"}),
        ("objects", None, {"global", "object"}),
        ("objects", 3, {"global", "object", "cnn"}),
    ],
)
def test_a_model_reads_its_own_sources_and_no_others(view, feature_width, read):
    network, photo = network_of(view, feature_width=feature_width), PHOTOS[0]
    for project in network.photo_encoder.projections:
        torch.nn.init.ones_(project[1].weight)
    changed = {
        "cnn": Photo(-photo.vector, nodes=photo.nodes),
        "global": Photo(photo.vector, nodes=photo.nodes * np.float16([[-1], [1], [1], [1]])),
        "object": Photo(photo.vector, nodes=photo.nodes * np.float16([[1], [-1], [1], [1]])),
    }
    before, *after = (
        network.photo_encoder(batch_of(network, [[each]])) for each in (photo, *changed.values())
    )
    assert {
        name for name, result in zip(changed, after, strict=True) if not torch.equal(result, before)
    } == read
