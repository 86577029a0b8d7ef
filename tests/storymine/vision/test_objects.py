import io

import numpy as np
import pytest
import timm
import torch
from PIL import ExifTags, Image
from torchvision.ops import box_iou

from storymine.errors import InputError
from storymine.vision.backbone import Backbone
from storymine.vision.detector import Detection, Detector
from storymine.vision.extractor import Extractor
from storymine.vision.objects import Recipe, find_objects, prepare
from storymine.vision.photos import open_photo
from storymine.vision.regions import head_features, mean_features
from storymine.vision.scene_graph import SceneGraph, pack, unpack

DETECTION = Detection(model="facebook/detr-resnet-50", size=224, threshold=0.9, max_objects=2)
RECIPE = Recipe(detection=DETECTION, regions=Extractor(backbone="resnet18.a1_in1k", size=128))


def test_a_region_feature_is_the_mean_of_the_map_under_its_box():
    rows, columns = torch.meshgrid(torch.arange(4.0), torch.arange(10.0), indexing="ij")
    # The channels hold each cell's own centre, so a box's feature is the centre of the box, in cells.
    features = mean_features(
        torch.stack([columns, rows]) + 0.5, [[0.2, 0.25, 0.6, 0.5], [0.5, 0.5, 0.5, 0.5]]
    )
    np.testing.assert_allclose(features, [[5, 2], [4, 1.5], [5, 2]], atol=1e-5)


def test_the_head_gives_a_box_around_the_whole_photo_the_networks_own_vector(tmp_path):
    torch.manual_seed(0)
    # Like VGG, it has a layer between its feature map and its classifier.
    timm.models.save_for_hf(timm.create_model("mobilenetv3_small_050"), tmp_path, safe_serialization=True)
    cnn = Backbone(Extractor(backbone=str(tmp_path), size=224))
    pixels = list(np.random.default_rng(0).integers(256, size=(2, 224, 224, 3), dtype=np.uint8))
    first, second = head_features(cnn, cnn.feature_maps(pixels), [[], [[0, 0, 0.3, 0.3], [0, 0, 1, 1]]])
    assert (first.shape, second.shape) == ((1, 1024), (3, 1024))
    expected = cnn.vectors(pixels)[[0, 1, 1]]
    np.testing.assert_allclose([first[0], second[0], second[2]], expected, rtol=1e-3, atol=1e-5)
    assert not np.allclose(second[1], second[2], rtol=1e-3, atol=1e-5)


def test_the_global_node_is_the_mean_of_the_objects_or_the_whole_photo():
    objects = [{"label": "dog", "feature": pack(np.array(feature))} for feature in ([1.0, 2.0], [3.0, 6.0])]
    row = {"objects": objects, "photo_feature": pack(np.array([7.0, 8.0])), "relations": []}
    assert SceneGraph.from_row(row).nodes.tolist() == [[2, 4], [1, 2], [3, 6]]
    assert SceneGraph.from_row(row, whole_photo=True).nodes.tolist() == [[7, 8], [1, 2], [3, 6]]


def test_a_photo_with_nothing_detected_has_a_graph_of_the_whole_photo():
    (row,) = find_objects([prepare(Image.new("RGB", (300, 20), "grey"), RECIPE)], RECIPE)
    graph = SceneGraph.from_row(row | {"relations": []})
    assert graph.labels == []
    np.testing.assert_array_equal(graph.nodes, unpack([row["photo_feature"]]))
    assert graph.nodes.any()


@pytest.mark.parametrize(("canvas", "corner"), [((448, 224), (224, 0)), ((224, 370), (0, 0))])
def test_a_box_follows_its_object_through_the_photos_shape_and_exif_rotation(data, canvas, corner):
    dogs = Image.open(data / "flickr8k" / "photos" / "1001773457_577c3a7d70.jpg")
    larger = Image.new("RGB", canvas, "grey")
    larger.paste(dogs, corner)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    larger.transpose(Image.Transpose.ROTATE_90).save(sideways := io.BytesIO(), "JPEG", exif=exif, quality=95)

    plain, placed = find_objects(
        [prepare(photo, RECIPE) for photo in (dogs, open_photo(sideways.getvalue()))], RECIPE
    )
    assert [each["label"] for each in placed["objects"]] == ["dog", "dog"]
    expected = torch.tensor([each["box"] for each in plain["objects"]]) * 224 + torch.tensor(corner * 2)
    found = torch.tensor([each["box"] for each in placed["objects"]]) * torch.tensor(canvas * 2)
    assert box_iou(expected, found).amax(1).min() > 0.7


def test_a_model_that_is_no_detector_is_named(tmp_path):
    with pytest.raises(InputError, match="cannot be loaded as an object detector"):
        Detector(DETECTION.model_copy(update={"model": str(tmp_path)}))
