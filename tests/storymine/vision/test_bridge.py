import numpy as np
import pyarrow as pa
import pytest

from storymine.conf.settings import Bridge as BridgeSettings
from storymine.schemas import CONCEPT
from storymine.store.arrays.sums import products, total
from storymine.vision.backbone import timm_model
from storymine.vision.bridge import Bridge, BridgeRecipe, unit
from storymine.vision.extractor import Extractor
from storymine.vision.label_vectors import TextEncoder
from storymine.vision.names import named_concepts, object_concepts
from storymine.vision.stand_ins import RealPhotos

ENCODER = TextEncoder(name="sentence-transformers/all-MiniLM-L6-v2")


def fitted(x, y, extractor=None):
    recipe = BridgeRecipe(extractor=extractor, encoder=ENCODER, class_names=1, detection=None)
    return Bridge.fit(total([products(x[:9], y[:9]), products(x[9:], y[9:])]), recipe)


def test_the_map_is_a_ridge_regression():
    random = np.random.default_rng(0)
    x = random.normal(3, 2, (4000, 4))
    y = x @ random.normal(size=(4, 3)) + random.normal(size=(4000, 3))
    rows = np.vstack([x - x.mean(0), np.sqrt(3000 * x.var(0).mean()) * np.eye(4)])
    weights = np.linalg.lstsq(rows, np.vstack([y - y.mean(0), np.zeros((4, 3))]))[0]
    assert fitted(x, y).vectors(x) == pytest.approx(unit((x - x.mean(0)) @ weights + y.mean(0)), abs=1e-4)


def test_a_class_that_no_training_photo_showed_is_named_and_pulls_the_vector_to_its_name(tmp_path):
    extractor, random = Extractor(backbone="resnet18.a1_in1k"), np.random.default_rng(0)
    texts = ENCODER.embed(["a dog runs", "an old church"]).numpy()
    fitted(random.random((20, 512)), texts[[0] * 20], extractor).save(tmp_path)
    bridge = Bridge.load(tmp_path)
    church = 10 * timm_model(extractor).fc.weight[497:498].detach().numpy()  # ImageNet's class 497
    cake = {"label": "cake", "score": 0.75}
    (concepts,) = bridge.concepts(church, [[]], [[cake]])
    assert [(each["word"], each["score"], each["named_by"]) for each in concepts] == [
        ("church", pytest.approx(1, abs=0.05), "the class “church”"),
        ("cake", 0.75, "the object “cake”"),
    ]
    assert (bridge.vectors(church) @ texts[1]).item() > texts[0] @ texts[1] + 0.3


def label_words(labels):
    concepts = object_concepts([{"label": label, "score": 1.0} for label in labels])
    return [each["word"] for each in concepts]


def test_several_persons_are_people():
    assert label_words(["person", "dining table"]) == ["person", "dining", "table"]
    assert label_words(["person", "hot dog", "person"]) == ["person", "people", "hotdog"]


def test_a_stand_in_has_a_similar_photos_errors_and_a_share_of_its_own_visible_words():
    texts = np.eye(2, dtype=np.float32).repeat(20, 0)
    inferred = [named_concepts([word], 0.1, "") for word in ["dog"] * 20 + ["street"] * 20]
    real = RealPhotos(texts, -texts[:, ::-1], pa.array(inferred, pa.list_(CONCEPT)), {"cake"})
    ids, settings = list(map(str, range(1000))), BridgeSettings(noise=3 / 7, recall=0.6)
    vectors, concepts = real.stand_ins(ids, texts[[0] * 1000], [["cake", "joy"]] * 1000, settings)
    words = [{each["word"] for each in found} for found in concepts]
    assert vectors == pytest.approx(np.array([[0.8, -0.6]] * 1000))
    assert all(found - {"cake"} == {"dog"} for found in words)
    assert np.mean(["cake" in found for found in words]) == pytest.approx(0.6, abs=0.05)
    assert real.stand_ins(ids[7:9], texts[:2], [["cake", "joy"]] * 2, settings)[1] == concepts[7:9]
