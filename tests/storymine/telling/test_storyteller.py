import io
import json
import os

import pytest
from PIL import Image

from storymine import InputError, Storyteller
from storymine.evidence.cnn import CnnVector
from storymine.telling.bundle import MANIFEST, Bundle
from storymine.vision.extractor import Extractor
from tests.plain_story_network import WIDTH, random_writer

RESNET = Extractor(backbone="resnet18.a1_in1k", size=64)


def saved(tmp_path, extractor):
    evidence = {"cnn": CnnVector(extractor, WIDTH)}
    Bundle("baseline", False, evidence, "word_level", random_writer(0, None)).save(tmp_path / "model")
    return tmp_path / "model"


def photo():
    Image.new("RGB", (40, 30), "red").save(contents := io.BytesIO(), "PNG")
    return contents.getvalue()


@pytest.mark.parametrize(
    ("extractor", "photos", "message"),
    [
        (None, [photo()], "learned from imported vectors, and the network that made them was not declared"),
        (RESNET, [photo()], "gives 512 channels, but the model learned from vectors of 5"),
        (RESNET, [photo(), b"text"], "Photo 2 cannot be read"),
        (RESNET, ["nowhere.jpg"], r"nowhere\.jpg cannot be read"),
        (RESNET, [7], "or a PIL image, not int"),
        (RESNET, [], "has no photos"),
        (RESNET, "one.jpg", r"one\.jpg cannot be read"),
    ],
)
def test_a_story_that_cannot_be_told_says_why(tmp_path, extractor, photos, message):
    with pytest.raises(InputError, match=message):
        Storyteller.load(saved(tmp_path, extractor)).tell(photos)


def test_the_weights_can_be_read_by_whoever_can_read_the_rest(tmp_path):
    assert len({path.stat().st_mode for path in saved(tmp_path, None).iterdir()}) == 1


def test_a_folder_may_be_any_path_like_object(tmp_path):
    saved(tmp_path, RESNET)
    (entry,) = os.scandir(tmp_path)
    assert Storyteller.load(entry)._bundle.evidence["cnn"].extractor == RESNET


def test_a_version_may_be_a_number(tmp_path):
    with pytest.raises(InputError, match="has no model 7"):
        Storyteller.load(7, workspace=tmp_path)


def test_a_model_in_a_newer_format_is_refused(tmp_path):
    (saved(tmp_path, None) / MANIFEST).write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="Upgrade storymine"):
        Storyteller.load(tmp_path / "model")


@pytest.mark.parametrize("name", [MANIFEST, "vocabulary.json", "weights.safetensors"])
def test_a_model_whose_copy_was_cut_short_is_called_damaged(tmp_path, name):
    path = saved(tmp_path, None) / name
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="is damaged or incomplete"):
        Storyteller.load(path.parent)


def test_a_uri_needs_a_store_to_be_looked_up_in(tmp_path):
    with pytest.raises(InputError, match="has no model models:/storymine/1"):
        Storyteller.load("models:/storymine/1", workspace=tmp_path)
    assert list(tmp_path.iterdir()) == []
