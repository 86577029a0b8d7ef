import runpy
from pathlib import Path

import pytest

from storymine.conf import SettingsError
from storymine.conf.deepspeed_config import deepspeed_config
from storymine.conf.loading import flatten, load_settings, presets
from storymine.conf.settings import DeepSpeed, Settings


@pytest.mark.parametrize("preset", presets())
def test_settings_survive_the_file_that_carries_them_to_a_job(preset, tmp_path):
    settings = load_settings(
        preset, ["training.learning_rate=1e-5", "spark.properties.spark.ui.enabled=true"]
    )
    (tmp_path / "settings.json").write_text(settings.model_dump_json(indent=1))
    assert load_settings(str(tmp_path / "settings.json")) == settings


def test_the_papers_presets_differ_only_in_the_model():
    vscmr, baseline = load_settings("vscmr"), load_settings("baseline")
    assert (vscmr.features.backbone, vscmr.features.size) == ("resnet152.tv_in1k", None)
    assert (vscmr.concepts.leak_free, vscmr.concepts.scope) == (False, "story")
    assert baseline == vscmr.model_copy(update={"model": "baseline"})


def test_an_override_wins_over_a_file_and_a_file_over_what_it_extends(tmp_path):
    text = "\ufeffextends: demo\r\n\r\nseed: 4\r\nrules:\r\ntraining:\r\n  epochs: 2\r\n"
    (tmp_path / "mine.yaml").write_bytes(text.encode())
    settings = load_settings(str(tmp_path / "mine.yaml"), ["seed=5", "data.train=a, b"])
    assert (settings.seed, settings.training.epochs, settings.training.batch_size) == (5, 2, 16)
    assert settings.data.train == ("a", "b")


def test_keys_keywords_and_presets_may_be_in_any_case_but_spark_keeps_its_own(tmp_path):
    text = "Extends: CPU\nModel: Fused\nSEED: 4\nSpark:\n  Properties: {spark.executorEnv.A: B}"
    (tmp_path / "mine.yaml").write_text(text)
    assert load_settings(str(tmp_path / "mine.yaml"), ["seed=5"]) == load_settings(
        "cpu", ["model=fused", "seed=5", "spark.properties.spark.executorEnv.A=B"]
    )
    assert load_settings(str(tmp_path / "mine.yaml")).spark.properties == {"spark.executorEnv.A": "B"}


@pytest.mark.parametrize(
    ("text", "message"),
    [("rules:\n  top_k: 3\nrules:\n  min_count: 2", "line 3 repeats `rules`"), ("#" * 2**21, "over 1 MiB")],
    ids=["repeated", "large"],
)
def test_a_file_that_would_be_misread_is_refused(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(SettingsError, match=message):
        load_settings(str(tmp_path / "mine.yaml"))


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("training.epoch=3", "Did you mean 'training.epochs'"),
        ("beam=3", "Did you mean 'decoding.beam'"),
        ("rules.min_confidence=60", "rules.min_confidence=60: Input should be less than or equal to 1"),
        ("seed", "key=value"),
        ("seed=[", "not valid YAML"),
    ],
)
def test_a_bad_setting_is_named(override, message):
    with pytest.raises(SettingsError, match=message):
        load_settings(None, [override])


def test_an_unknown_preset_lists_the_known_ones():
    with pytest.raises(SettingsError, match="baseline, best, cpu, demo"):
        load_settings("dmeo")


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"zero_optimization": {"stage": 3}}', "ZeRO 3"), ('{"optimizer": {}}', "sets optimizer")],
)
def test_a_deepspeed_file_that_the_loop_cannot_honour_is_refused(text, message, tmp_path):
    (tmp_path / "own.json").write_text(text)
    with pytest.raises(SettingsError, match=message):
        deepspeed_config(DeepSpeed(config=str(tmp_path / "own.json")))


def test_the_settings_page_is_what_the_typed_settings_give():
    docs = Path(__file__).parents[2] / "docs"
    page = runpy.run_path(docs / "settings_page.py")["page"]()
    assert (docs / "settings.md").read_text(encoding="utf-8") == page, "Run docs/settings_page.py."
    assert [key for key, _ in flatten(Settings().model_dump()) if f"`{key}`" not in page] == []
