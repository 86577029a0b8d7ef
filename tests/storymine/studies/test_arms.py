import numpy as np
import pytest

from storymine.conf import SettingsError
from storymine.conf.study import load_study, studies
from storymine.studies.arms import arms
from storymine.trainer.data.stories import share_of_albums


def arms_of(name, config=None, overrides=(), rules_from=()):
    study = load_study(name)
    return {arm.name: arm.seeds for arm in arms(study, config or study.config, overrides, rules_from)}


@pytest.mark.parametrize("name", studies())
def test_no_two_trainings_of_a_built_in_study_are_the_same(name):
    trainings = [settings.model_dump_json() for seeds in arms_of(name).values() for settings in seeds]
    assert len(set(trainings)) == len(trainings) >= 6


def test_sgembs_global_baselines_follow_the_networks_of_the_settings():
    paper, small = arms_of("sgemb"), arms_of("sgemb", "demo", ["graphs.region_backbone=other", "model=fused"])
    backbones = [
        each[name][0].features.backbone for each in (paper, small) for name in ("VGG global", "ResNet global")
    ]
    assert backbones == ["vgg16.tv_in1k", "resnet152.tv_in1k", "other", "resnet18.a1_in1k"]
    assert small["VGG global"][0].model == "baseline"


def test_sizes_change_the_storytellers_share_and_another_sets_rules_add_a_twin():
    found = arms_of("training-size-cpu", rules_from=["coco"])
    assert list(found)[:4] == ["baseline, 1%", "concepts, 1%", "concepts, rules of coco, 1%", "baseline, 5%"]
    twins = found["concepts, rules of coco, 5%"]
    assert [(each.seed, each.training.share, each.data.mine) for each in twins] == [
        (n, 0.05, ("coco",)) for n in range(3)
    ]
    assert len(found["baseline, 100%"]) == 1


def test_a_share_is_whole_albums_nested_by_size_and_drawn_by_the_seed():
    albums = np.arange(300) // 3
    tiny, small, large = (np.flatnonzero(share_of_albums(albums, share, 0)) for share in (0.001, 0.1, 0.5))
    assert [len(tiny), len(small), len(large)] == [3, 30, 150]
    assert set(tiny) < set(small) < set(large)
    assert len(set(albums[small])) == 10
    assert set(np.flatnonzero(share_of_albums(albums, 0.1, 1))) != set(small)
    assert share_of_albums(albums, 1, 1).all()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("title: t", "variants: Field required"),
        ("title: t\nvariants: {a: {modle: sgemb}}", "Did you mean 'model'"),
        ("title: t\nvariants: {a: {model: $nothing}}", "no setting 'nothing'"),
    ],
)
def test_a_faulty_study_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "own.yaml").write_text(text)
    with pytest.raises(SettingsError, match=cause):
        arms_of(str(tmp_path / "own.yaml"))
