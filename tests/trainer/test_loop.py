import json
import os
from pathlib import Path

import numpy as np
import pytest
import torch

from storymine.conf.settings import Training
from storymine.models.writers.word_level.writer import sampling_share
from storymine.trainer.checkpoints import Checkpoints
from tests.commands import run

SMALL = ["network.hidden=16", "network.embedding=8", "network.output=8", "training.epochs=3"]
STEADY = [*SMALL, "network.photo_dropout=0", "network.output_dropout=0", "training.clip=0.3"]
NOISY = [*SMALL, "training.sampling_every=1", "training.sampling_step=0.2"]
# The sample has 198 training stories: the last batch has 3, and then 1, which leaves a rank with none.
UNEVEN, EMPTY = [*STEADY, "training.batch_size=13"], [*STEADY, "training.batch_size=197"]
FITS = {
    1: {"uneven": UNEVEN, "empty": EMPTY, "nan": SMALL, "bf16": [*UNEVEN, "deepspeed.precision=bf16"]},
    2: {
        "uneven": UNEVEN,
        "empty": EMPTY,
        "zero0": [*UNEVEN, "deepspeed.config=zero0"],
        "zero2": [*UNEVEN, "deepspeed.config=zero2"],
        "undisturbed": NOISY,
        "resumed": NOISY,
        "resumed within": [*NOISY, "deepspeed.checkpoint_seconds=0"],
    },
}


@pytest.fixture(scope="module")
def fits(demo, tmp_path_factory):
    folder = (
        tmp_path_factory.mktemp("fits") / "[no pattern]*"
    )  # DeepSpeed globs the path that it resumes from
    script = Path(__file__).with_name("fit_on_ranks.py")
    for ranks, ways in FITS.items():
        (folder / str(ranks)).mkdir(parents=True)
        launcher = ["--master_port", 29400 + ranks, "--num_accelerators", ranks]
        environment = {**os.environ, "DS_ACCELERATOR": "cpu"}
        run("deepspeed", *launcher, script, demo[0], folder / str(ranks), json.dumps(ways), env=environment)
    return folder


def curve(folder, name="train/loss"):
    return [value for each, _, value in Checkpoints(folder).progress().curves if each == name]


@pytest.mark.parametrize(
    ("one", "two"), [("uneven", way) for way in ("uneven", "zero0", "zero2")] + [("empty",) * 2]
)
def test_two_ranks_give_the_loss_curve_of_one(fits, one, two):
    expected = curve(fits / "1" / one)
    assert expected[-1] < expected[0]
    np.testing.assert_allclose(curve(fits / "2" / two), expected, rtol=1e-4)
    np.testing.assert_allclose(
        curve(fits / "2" / two, "val/loss"), curve(fits / "1" / one, "val/loss"), rtol=1e-4
    )


@pytest.mark.parametrize("name", ["train/loss", "val/loss"])
def test_the_loss_curve_is_the_stored_one(fits, name):
    """Any change to the tables, the first weights, the batches or the loss moves this curve."""
    stored = json.loads(Path(__file__).with_name("loss_curve.json").read_bytes())
    np.testing.assert_allclose(curve(fits / "1" / "uneven", name), stored[name], rtol=1e-3)


@pytest.mark.parametrize(("way", "tag"), [("resumed", "latest-1"), ("resumed within", "latest-1-2")])
def test_a_resumed_training_ends_as_an_undisturbed_one_with_dropout_and_sampling(fits, way, tag):
    assert (fits / "2" / f"{way}.txt").read_text() == tag
    undisturbed, resumed = (Checkpoints(fits / "2" / name) for name in ("undisturbed", way))
    for name in ("train/loss", "val/loss", "learning_rate"):
        assert curve(resumed.folder, name) == pytest.approx(curve(undisturbed.folder, name), rel=1e-6)
    weights = (each.best_weights(each.progress()) for each in (undisturbed, resumed))
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_only_the_latest_checkpoint_and_the_best_weights_are_kept(fits):
    folder = fits / "2" / "undisturbed"
    best = 1 + int(np.argmax(curve(folder, "val/cider")))
    assert sorted(path.name for path in folder.glob("[bl]*-*")) == [f"best-{best}.safetensors", "latest-3"]


def test_bfloat16_follows_the_curve_of_float32(fits):
    half, full = curve(fits / "1" / "bf16"), curve(fits / "1" / "uneven")
    assert half != full
    np.testing.assert_allclose(half, full, rtol=0.02)


def test_a_nan_loss_stops_training_and_keeps_the_last_good_epoch(fits):
    assert "The loss became nan" in (fits / "1" / "nan.txt").read_text()
    checkpoints = Checkpoints(fits / "1" / "nan")
    assert checkpoints.progress().epoch == 1
    assert all(
        weight.isfinite().all() for weight in checkpoints.best_weights(checkpoints.progress()).values()
    )


def test_no_shared_memory_is_left_behind(fits):
    mapped = json.loads((fits / "2" / "shared-memory-0.json").read_text())
    assert len(mapped) == 2
    assert [name for name in mapped if Path(name).exists()] == []


def test_sampling_rises_every_five_epochs_to_a_quarter():
    shares = [sampling_share(Training(), epoch) for epoch in (0, 4, 5, 10, 24, 25, 99)]
    assert shares == pytest.approx([0, 0, 0.05, 0.1, 0.2, 0.25, 0.25])
