from pathlib import Path

import pytest
import torch

from storymine.conf.loading import load_settings
from storymine.errors import InputError
from storymine.evidence.kinds import chosen_evidence, column_givers
from storymine.models.own_classes import source_digest
from storymine.models.writers.word_level.checks import check
from storymine.models.writers.word_level.design import Design
from storymine.text.vocabulary import END
from tests.plain_story_network import VOCABULARY, WIDTH, batch_of, random_sequences

SMALL = ["network.hidden=8", "network.embedding=6", "network.output=7"]
OTHERS = """
import torch
from own_parts import CosineAttention, LSTMDecoder

class Growing(LSTMDecoder):
    def start(self, photos):
        return photos

    def forward(self, inputs, state):
        past = state.unflatten(1, (-1, 8)).mean(1)
        output, _ = self.cell(inputs, (past, past))
        return output, torch.cat([state, output], -1)

class Narrow(LSTMDecoder):
    def forward(self, inputs, state):
        return self.cell(inputs[:, :2])

class Idle(CosineAttention):
    def forward(self, query, keys):
        return keys.sum(-1)
"""


def try_own_parts(settings):
    check(settings, column_givers(chosen_evidence(settings)))


@pytest.fixture(autouse=True)
def outside(tmp_path, monkeypatch):
    (tmp_path / "other_parts.py").write_text(OTHERS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.syspath_prepend(Path(__file__).parents[5] / "examples" / "own_model")


@pytest.mark.parametrize("decoder", ["own_parts:LSTMDecoder", "other_parts.Growing"])
@pytest.mark.parametrize("seed", range(3))
def test_the_packed_loss_equals_the_classes_called_word_by_word(decoder, seed):
    own = ["network.encoder=own_parts:GatedEncoder", "network.attention=own_parts:CosineAttention"]
    settings = load_settings(None, [*SMALL, *own, f"network.decoder={decoder}", "network.shortcut=false"])
    try_own_parts(settings.model_copy(update={"model": "fused"}))
    torch.manual_seed(seed)
    network = Design.of(settings, {"vector": WIDTH, "concepts": 0}).build(VOCABULARY).eval()
    photos = random_sequences(seed)[0]
    batch, parts = batch_of(network, [photos]), network.decoder
    targets, lengths = (
        torch.randint(3, VOCABULARY.outputs, (len(photos), 4)),
        torch.randint(1, 5, (len(photos),)),
    )

    vectors, plain = network.photo_encoder.own(batch.vectors, batch.lengths), 0
    for row, context in enumerate(network.album_encoder(vectors, batch.lengths)):
        output, word = parts.first_state(vectors[row])[None], END
        state, keys = parts.cell.own.start(output), parts.embed(batch.concepts[batch.concept_mask[row]])
        for target in targets[row, : lengths[row]]:
            attended = parts.cell.attention.value(
                parts.cell.attention.own(output, keys[None])[0].softmax(0) @ keys
            ).tanh()
            output, state = parts.cell.own(
                torch.cat([parts.embed.weight[word], context, attended])[None], state
            )
            plain, word = plain - parts.output(parts.state_output(output))[0].log_softmax(0)[target], target
    torch.testing.assert_close(network(batch, targets, lengths), plain)


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (["network.encoder=nowhere:Thing"], "No module named 'nowhere'. Install"),
        (["network.encoder=os:system"], "not a subclass of torch.nn.Module"),
        (["network.decoder=other_parts:Narrow"], r"other_parts\.py, line 16: RuntimeError"),
        (["network.attention=other_parts:Idle"], "takes no part in the loss"),
        (["network.attention=own_parts:CosineAttention", "model=baseline"], "attends to nothing"),
    ],
)
def test_a_part_that_cannot_work_is_refused_with_its_cause(overrides, cause):
    with pytest.raises(InputError, match=cause):
        try_own_parts(load_settings(None, [*SMALL, *overrides]))


def test_an_edit_to_a_parts_file_names_another_training(tmp_path):
    (tmp_path / "edited_parts.py").write_text(OTHERS)
    before = source_digest("edited_parts:Idle")
    (tmp_path / "edited_parts.py").write_text(OTHERS.replace("sum", "mean"))
    assert source_digest("edited_parts:Idle") != before
