"""What the language writer takes from training stories: rules' words, examples and adapters."""

from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM

from storymine.models.writers.language import tuning
from storymine.models.writers.language.examples import Library
from storymine.models.writers.language.notes import Notes
from storymine.models.writers.language.writer import LanguageWriter
from storymine.models.writers.protocol import Albums
from storymine.models.writers.wishes import Wishes
from storymine.schemas import CONCEPT
from storymine.vision.seen.stand_ins import named_concepts
from tests.seen import SMALL_WRITER, small_starter

pytestmark = pytest.mark.xdist_group("seen")
SAILING = ["we took the sailboat out .", "the lake was so calm ."]
PARTY = ["the wedding had a great cake .", "we loved all the candles ."]


def text_columns(sentences):
    vocabulary = small_starter().writer.config.seeing.vocabulary
    concepts = pa.array([named_concepts(vocabulary, [text]) for text in sentences], pa.list_(CONCEPT))
    return {"vector": pa.nulls(len(sentences), pa.list_(pa.float32())), "concepts": concepts}


def test_a_rules_word_is_added_unless_it_is_plain_or_said_already():
    photos = text_columns(PARTY)
    (cake,) = photos["concepts"][0].as_py()
    implied = [[cake | {"word": word} for word in ("great", "cakes", "wedding", "slice", "icing")], []]
    notes = small_starter().writer.notes_on(photos | {"implied": pa.array(implied, pa.list_(CONCEPT))}, PARTY)
    assert (notes.occasion, notes.photos) == ("a wedding", [["a cake", "slice"], ["candles"]])


def test_only_clean_stories_that_follow_their_notes_are_kept_and_the_nearest_is_shown():
    told = [
        SAILING,
        PARTY,
        ["[male] flew a kite there .", "the beach was so calm ."],
        ["a pirate juggled flaming swords .", "the dog chased seven zebras downtown ."],
        ["we saw a house there ."],
    ]
    stories = SimpleNamespace(
        lengths=np.array(list(map(len, told))),
        sentences=lambda numbers: told[numbers[0]],
        albums=lambda numbers: Albums(text_columns(told[numbers[0]]), []),
    )
    library = Library.of(stories, small_starter().writer.notes_on)
    assert len(library.examples) == 2
    (nearest,) = library.nearest(Notes(None, [["a lake"], ["a dog"]], {}), 2)
    assert nearest.sentences == ("We took the sailboat out.", "The lake was so calm.")


def test_the_loss_and_gradients_of_a_padded_batch_are_pefts_for_each_story_alone():
    writer, sentences = tuning.TunedWriter(small_starter().writer.config, 0), [*SAILING, PARTY[0]]
    base = AutoModelForCausalLM.from_pretrained(SMALL_WRITER, dtype=torch.float32)
    plain = get_peft_model(base, LoraConfig(r=8, lora_alpha=16, target_modules="all-linear"))
    twins = {}
    for name, weight in writer.adapters.weights.items():
        layer, _, side = name.rpartition("/")
        twins[name] = base.get_parameter(
            f"{layer.replace('/', '.')}.lora_{'AB'[side == 'up']}.default.weight"
        )
        twins[name].data = weight.data.normal_(0, 0.02).clone()
    batch = writer.prepare(Albums(text_columns(sentences), [2, 1]), sentences)
    assert batch.is_target.sum() == writer.count_tokens(sentences).sum()
    decode = writer._chat.tokenizer.decode
    assert (
        decode(batch.tokens[0][batch.is_target[0]]) == " We took the sailboat out.\n The lake was so calm.\n"
    )
    expected = 0
    for tokens, is_target in zip(*batch, strict=True):
        tokens, is_target = (each[: is_target.nonzero().max() + 1] for each in (tokens, is_target))
        expected += plain(tokens[None], labels=tokens.where(is_target, -100)[None]).loss * is_target.sum()
    loss = writer.loss(writer.network, batch, 0)
    torch.autograd.backward([loss, expected])
    assert loss.item() == pytest.approx(expected.item(), rel=1e-4)
    for name, twin in twins.items():
        torch.testing.assert_close(writer.adapters.weights[name].grad, twin.grad, atol=5e-3, rtol=1e-2)


def test_stored_adapters_tell_what_they_learned_and_leave_other_writers_alone(tmp_path):
    photos, learned = text_columns(SAILING[:1]), ["the sailboat was ours at last ."]
    before = small_starter().writer.write(photos, Wishes()).text
    writer = tuning.TunedWriter(small_starter().writer.config, 0)
    batch, adam = (
        writer.prepare(Albums(photos, [1]), learned),
        torch.optim.Adam(writer.network.parameters(), 1e-3),
    )
    for _ in range(5):
        adam.zero_grad()
        writer.loss(writer.network, batch, 0).backward()
        adam.step()
    loaded = LanguageWriter.load(tmp_path, writer.save(tmp_path))
    assert loaded.write(photos, Wishes()).text == "The sailboat was ours at last." != before
    assert small_starter().writer.write(photos, Wishes()).text == before


def test_a_cpu_affords_adapters_only_for_a_small_model(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert tuning.can_afford(SMALL_WRITER, None)
    monkeypatch.setattr(tuning, "_MOST_ON_CPU", 130_000_000)
    assert not tuning.can_afford(SMALL_WRITER, None)
