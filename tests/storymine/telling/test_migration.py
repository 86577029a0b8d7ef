"""Storytellers of formats 1 and 2. Old names and fields are written out as that code stored them."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from storymine.conf.settings import Decoding
from storymine.models.writers.word_level.design import Design, StoredNetwork
from storymine.store.weights import stored_weights, write_weights
from storymine.telling.bundle import MANIFEST, Bundle
from storymine.telling.migration import with_parts
from tests.plain_story_network import VOCABULARY


def moved(old, new, names):
    return {old + name: new + name for name in names.split()}


HINTS, VALUE = "hints.rates hints.gate.weight hints.gate.bias", "attention.value.weight attention.value.bias"
AROUND_THE_CELL = moved(
    "decoder.",
    "decoder.",
    f"{HINTS} embed.weight first_state.0.weight first_state.0.bias state_output.weight state_output.bias "
    "shortcut.weight output.2.weight output.2.bias",
)
GRU = {
    **AROUND_THE_CELL,
    "decoder.word_gates.weight": "decoder.cell.read_words.weight",
    **moved("decoder.context_gates.", "decoder.cell.read_context.", "weight bias"),
    **moved("decoder.", "decoder.cell.", "state_gates.weight state_gates.bias concept_gates.weight"),
    **moved("decoder.", "decoder.cell.", f"attention.bilinear.weight {VALUE}"),
}
OWN = {
    **AROUND_THE_CELL,
    **moved("decoder.", "decoder.cell.", f"attention.own.query.weight attention.own.query.bias {VALUE}"),
    **moved("decoder.own.cell.", "decoder.cell.own.cell.", "weight_ih weight_hh bias_ih bias_hh"),
}
ADAPTERS = " ".join(
    f"decoder.h.{layer}.{linear}.lora_{side}.default.weight"
    for layer in range(6)
    for linear in ("attn.c_attn", "attn.c_proj", "mlp.c_fc", "mlp.c_proj")
    for side in "AB"
)
LANGUAGE = {
    **moved("", "decoder.", f"places photo_token.weight photo_token.bias {HINTS}"),
    **moved("score_token.", "decoder.score_token.", "weight bias"),
    **moved("language.", "decoder.language.", f"embed.weight output.weight output.bias {ADAPTERS}"),
}
EXTRACTOR = {"backbone": "resnet18.a1_in1k", "revision": "abc", "size": 64, "reduced_decoding": False}
CNN, GRAPH = (
    {"extractor": EXTRACTOR, "width": 5},
    {"view": "objects", "width": 4, "max_objects": 2, "embedded": True},
)
RECIPE = {"detection": None, "regions": EXTRACTOR, "relations": "KERN", "max_relations": 3}


def old_manifest(design, **fields):
    return {
        "format_version": 2,
        "model": "vscmr",
        "design": {"feature_width": 5, "graph": None, "concept_scope": None} | design,
        "extractor": EXTRACTOR,
        "graphs": None,
        "top_k": 4,
        "beam": 2,
        "max_tokens": 9,
        "synthetic": False,
        "steering": {"no_repeat": 3},
        "weighted_concepts": None,
        "bridged": False,
    } | fields


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({}, GRU),
        ({"history": True}, GRU | {"history.project.weight": "decoder.history.project.weight"}),
        ({"decoder": "own_parts:LSTMDecoder", "attention": "own_parts:CosineAttention"}, OWN),
        ({"language_model": "distilbert/distilgpt2", "lora_rank": 2}, LANGUAGE),
    ],
    ids=["gru", "history", "own decoder", "language model"],
)
def test_each_weight_with_an_old_name_is_loaded_into_its_place(tmp_path, monkeypatch, options, names):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "examples" / "own_model")
    monkeypatch.setattr("pyarrow.parquet.read_table", lambda path: None)  # the rules
    sizes = StoredNetwork(hidden=8, embedding=6, output=7, **options)
    design = Design(network=sizes, feature_width=5, concept_scope="photo", concept_scores=True)
    weights = {name: torch.rand_like(x) for name, x in stored_weights(design.build(VOCABULARY)).items()}
    encoders = {name: name for name in weights if name.startswith(("photo_encoder.", "album_encoder."))}
    write_weights(
        {old: weights[new] for old, new in (names | encoders).items()}, tmp_path / "weights.safetensors"
    )
    (tmp_path / "vocabulary.json").write_text(json.dumps(VOCABULARY.stored))
    (tmp_path / MANIFEST).write_text(json.dumps(old_manifest(design.model_dump())))

    writer = Bundle.load(tmp_path).writer
    torch.testing.assert_close(stored_weights(writer.network), weights, rtol=0, atol=0)
    assert (writer.config.decoding, writer.config.max_tokens) == (Decoding(beam=2, no_repeat=3), 9)


@pytest.mark.parametrize(
    ("design", "fields", "evidence"),
    [
        ({}, {}, {"cnn": CNN}),
        ({"concept_scope": "story"}, {}, {"cnn": CNN, "rules": {"top_k": 4}}),
        ({"concept_scope": "photo"}, {"weighted_concepts": 7}, {"cnn": CNN, "weighted_rules": {"count": 7}}),
        ({}, {"bridged": True, "extractor": None}, {"text_only": {}}),
        (
            {"graph": GRAPH, "concept_scope": "photo"},
            {"graphs": RECIPE},
            {"cnn": CNN, "rules": {"top_k": 4}, "graph_embeddings": RECIPE},
        ),
        *(
            (
                {"feature_width": None, "graph": GRAPH | graph},
                {"extractor": None, "graphs": RECIPE},
                {kind: RECIPE},
            )
            for kind, graph in [
                ("graph_embeddings", {}),
                ("regions", {"embedded": False}),
                ("global_node", {"view": "global_node"}),
            ]
        ),
    ],
)
def test_the_old_options_become_evidence_sources_in_order(tmp_path, design, fields, evidence):
    parts = with_parts(old_manifest(design, **fields), tmp_path)["evidence"]
    assert [(part["kind"], part["config"]) for part in parts] == list(evidence.items())


@pytest.mark.parametrize("extractor", [EXTRACTOR, None])
def test_a_bridged_model_keeps_its_rules_and_the_width_of_its_backbone(tmp_path, extractor):
    save_file({"map": np.zeros((11, 5))}, tmp_path / "bridge.safetensors")
    old = old_manifest({"concept_scope": "photo"}, bridged=True, extractor=extractor)
    assert with_parts(old, tmp_path)["evidence"] == [
        {"kind": "cnn", "config": {"extractor": extractor, "width": 11}},
        {"kind": "rules", "config": {"top_k": 4}},
        {"kind": "bridge", "config": {}},
    ]
