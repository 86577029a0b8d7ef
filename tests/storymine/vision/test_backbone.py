import numpy as np
import pytest
import timm
from PIL import Image

from storymine.errors import InputError
from storymine.vision.backbone import Backbone
from storymine.vision.extractor import LONGEST_SIDE, Extractor
from storymine.vision.photos import open_photo


def test_features_match_the_published_vectors(data):
    published = np.load(data / "flickr8k" / "resnet50-features.npz")
    ids, expected = published["photo_ids"][::400], published["features"][::400].astype(np.float32)
    backbone = Backbone(Extractor(backbone="resnet50.a1_in1k", size=224))
    photos = [open_photo((data / "flickr8k" / "photos" / f"{name}.jpg").read_bytes()) for name in ids]
    vectors = backbone.vectors([backbone.resize(photo) for photo in photos])
    cosines = (vectors * expected).sum(1) / np.linalg.norm(vectors, axis=1) / np.linalg.norm(expected, axis=1)
    assert cosines.min() >= 0.999


def test_photos_keep_their_own_sizes_up_to_the_limit():
    backbone = Backbone(Extractor(backbone="resnet18.a1_in1k"))
    pixels = [
        backbone.resize(Image.new("RGB", size, "red")) for size in [(90, 60), (1, 1), (2 * LONGEST_SIDE, 128)]
    ]
    assert [each.shape[:2] for each in pixels] == [(60, 90), (32, 32), (64, LONGEST_SIDE)]
    assert backbone.vectors(pixels).shape == (3, 512)


def test_a_folder_is_loaded_from_safetensors_and_never_from_a_pickle(tmp_path):
    timm.models.save_for_hf(timm.create_model("resnet10t"), str(tmp_path), safe_serialization="both")
    assert Backbone(Extractor(backbone=str(tmp_path))).network.num_features == 512
    (tmp_path / "model.safetensors").unlink()
    with pytest.raises(InputError, match="pickled weights are never loaded"):
        Backbone(Extractor(backbone=str(tmp_path)))


@pytest.mark.parametrize("name", ["resnet5O", "resnet50.no_such_tag"])
def test_an_unknown_backbone_is_named(name):
    with pytest.raises(InputError, match=f"timm has no pretrained model '{name}'"):
        Backbone(Extractor(backbone=name))


def test_a_folder_whose_weights_changed_is_refused_to_what_was_made_with_it(tmp_path):
    timm.models.save_for_hf(timm.create_model("resnet10t"), str(tmp_path), safe_serialization=True)
    pinned = Extractor(backbone=str(tmp_path)).pinned()
    assert Backbone(pinned).network.num_features == 512
    timm.models.save_for_hf(timm.create_model("resnet10t"), str(tmp_path), safe_serialization=True)
    with pytest.raises(InputError, match="has changed, and this model or table was made with it"):
        Backbone(pinned)
