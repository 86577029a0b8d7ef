import io

import numpy as np
import pytest
import torch
from PIL import Image
from transformers import AutoModel, AutoProcessor, CLIPConfig, CLIPImageProcessor, CLIPModel

from storymine import InputError
from storymine.telling.narration import observe
from storymine.text.sensitive import SENSITIVE
from storymine.vision.backbone import new_backbone
from storymine.vision.extractor import Extractor
from storymine.vision.seen.scoring import Seeing, WordScorer, load_scorer
from storymine.vision.seen.stand_ins import named_concepts
from storymine.vision.seen.vocabulary import shipped_vocabulary, stems
from tests.seen import drawn, small_starter

pytestmark = pytest.mark.xdist_group("seen")


@pytest.fixture(scope="module")
def scorer():
    return load_scorer(small_starter().writer.config.seeing)


def scores_of(scorer, given):
    return np.array([given.get(entry.phrase, -13.0) for entry in scorer.entries])


def test_the_embeddings_are_those_of_transformers(scorer):
    photo, name = Image.open(io.BytesIO(drawn("house"))), scorer.model.name
    inputs = AutoProcessor.from_pretrained(name)(
        text=["a photo of a house."], images=[photo], padding="max_length", max_length=64, return_tensors="pt"
    )
    with torch.no_grad():
        plain = AutoModel.from_pretrained(name)(**inputs)
    vector, text = (
        scorer.model.vectors([scorer.model.resize(photo)]),
        scorer.model.embed(["A photo of a house."]),
    )
    least = 0.99 if torch.cpu._is_vnni_supported() else 0.98  # without VNNI, activations have 7 bits
    assert min(vector[0] @ plain.image_embeds[0].numpy(), text[0] @ plain.text_embeds[0].numpy()) > least
    assert scorer.model.logits(vector, text).item() == pytest.approx(plain.logits_per_image.item(), abs=0.7)


def test_a_drawing_gives_its_subject_where_it_is_and_a_page_or_a_black_picture_is_called_so():
    photos = list(map(drawn, ["house", "sailboat", "page", "black"]))
    _, found = observe(small_starter().evidence.values(), photos)
    words = [[concept["word"] for concept in photo.concepts] for photo in found]
    assert words == [["a house"], ["a sailboat"], ["a scanned page of text"], ["a plain black image"]]
    (heat,) = found[0].heat_maps(found[0].concepts[0]["antecedent"]).values()
    assert heat.shape == (14, 14) and heat[:, :7].sum() > heat[:, 7:].sum()


@pytest.mark.parametrize(
    ("given", "seen"),
    [
        ({"a kite": -7}, []),
        ({"a birthday cake": -1, "a cake": -2, "a dog": -3.5}, ["a birthday cake"]),
        ({"a boy": -4, "blowing out candles": -2}, ["a boy"]),
        ({"a boy": -4, "blowing out candles": -2, "candles": -4.9}, ["a boy", "blowing out candles"]),
        ({"a boy": -4, "a man": -4.5}, ["a man"]),
        ({"a man": -4, "blowing out candles": -2, "smiling": -2.2, "candles": -4.9}, ["a man", "smiling"]),
        ({"a man": -6, "no people": -5, "a lake": -2}, ["a lake"]),
    ],
)
def test_weak_words_synonyms_and_actions_without_their_objects_are_left_out(scorer, given, seen):
    assert [scorer.entries[number].phrase for number in scorer.seen(scores_of(scorer, given))] == seen


@pytest.mark.parametrize(
    ("given", "sentence", "guesses"),
    [
        ({"a woman": -4}, "The man smiled at his dogs.", ["man", "smiled", "his", "dogs"]),
        ({"a woman": -4, "smiling": -5}, "My sister smiled, and she was happy.", []),
        ({"no people": -6, "a lake": -2}, "There were people in the lake.", ["people"]),
        ({"a birthday cake": -2, "a dog": -2}, "We had cake and hot dogs.", ["hot dogs"]),
        ({"a lake": -2}, "The puppies swam.", ["puppies"]),
        ({"two women": -3}, "Three people came.", ["Three people"]),
    ],
)
def test_what_a_photo_does_not_bear_out_is_a_guess(scorer, given, sentence, guesses):
    scores = scores_of(scorer, given)
    doubts = scorer.doubts(sentence, scores, scores[None])
    assert [sentence[mention.start : mention.end] for mention, doubt in doubts if doubt >= 1] == guesses


def test_the_album_decides_the_occasion_and_whether_a_suit_is_a_groom(scorer):
    suit = scores_of(scorer, {"a groom": -3, "a wedding": -7, "a boat trip": -7})
    for occasion, is_groom in {"a wedding": True, "a boat trip": False}.items():
        album = np.stack([suit, *[scores_of(scorer, {occasion: -2})] * 2])
        assert scorer.entries[scorer.occasion(album)].phrase == occasion
        assert scorer.fits([x.phrase for x in scorer.entries].index("a groom"), suit, album) == is_groom


def test_the_shipped_vocabulary_is_consistent_and_says_nothing_sensitive():
    vocabulary = shipped_vocabulary()
    phrases = {entry.phrase for entry in vocabulary.entries}
    assert {entry.only_at for entry in vocabulary.entries} - {None} < phrases
    assert {phrase for each in vocabulary.contradictions for phrase in each.by} < phrases
    assert not SENSITIVE & {word for phrase in phrases for word in stems(phrase)}
    added = vocabulary.with_things(["Dogs", " a  unicycle", "unicycles", "!"]).entries[
        len(vocabulary.entries) :
    ]
    assert [stems(entry.phrase) for entry in added] == [("unicycle",)]


def test_a_clip_model_is_a_backbone_but_gives_no_seen_words(tmp_path):
    tower = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = CLIPConfig(text_config=tower, vision_config=tower | {"image_size": 64}, projection_dim=16)
    CLIPModel(config).save_pretrained(tmp_path)
    CLIPImageProcessor().save_pretrained(tmp_path)
    backbone = new_backbone(Extractor(backbone=str(tmp_path), size=64).pinned())
    (vector,) = backbone.vectors([backbone.resize(Image.new("RGB", (90, 70), "red"))])
    assert vector.shape == (16,) and np.linalg.norm(vector) == pytest.approx(1, abs=1e-5)
    with pytest.raises(InputError, match="calibrated scores of a SigLIP"):
        backbone.logits(vector[None], vector[None])
    with pytest.raises(InputError, match="only photos of size 64"):
        new_backbone(Extractor(backbone=str(tmp_path), size=224).pinned())


def test_a_cnn_gives_no_seen_words():
    with pytest.raises(InputError, match="need an image-text model"):
        WordScorer(Seeing.of(Extractor(backbone="resnet18.a1_in1k", size=64)))


def test_text_stands_in_for_a_photo_with_as_many_words_as_a_photo_gives():
    captions = ["two men with hot dogs at a birthday party", "A puppy, cakes and a kite.", "a dog in a park"]
    rows = named_concepts(shipped_vocabulary(), captions)
    assert [row["word"] for row in rows] == ["two men", "a park", "a dog", "hot dogs", "a cake"]
    assert rows[2]["score"] == pytest.approx(2 / 3)
