"""Checkpoints whose files were deleted or cut short."""

import os

import pytest
import torch

from storymine.store.weights import write_weights
from storymine.trainer.checkpoints import Checkpoints, Progress

SHARD = "latest-2/zero_pp_rank_1_mp_rank_00_optim_states.pt"
STATES = ["latest-2/mp_rank_00_model_states.pt", SHARD, SHARD.replace("rank_1", "rank_0")]


@pytest.fixture
def checkpoints(tmp_path):
    """After the second epoch, with the files that DeepSpeed writes for two ranks."""
    (tmp_path / "latest-2").mkdir()
    for name in STATES:
        torch.save(torch.ones(9), tmp_path / name)
    write_weights({"w": torch.ones(9)}, tmp_path / "best-1.safetensors")
    progress = Progress(learning_rate=1, epoch=2, best_epoch=1, layout="2 rank(s) and ZeRO 1")
    (tmp_path / "progress.json").write_text(progress.model_dump_json())
    return Checkpoints(tmp_path)


@pytest.mark.parametrize("name", [STATES[0], SHARD, "best-1.safetensors", "progress.json"])
@pytest.mark.parametrize("harm", [os.unlink, lambda path: os.truncate(path, 50)])
def test_a_training_that_cannot_resume_starts_again(checkpoints, name, harm):
    assert not checkpoints.discard_damaged(epochs=3)
    harm(checkpoints.folder / name)
    checkpoints.discard_damaged(epochs=3)
    assert checkpoints.progress() is None


def test_of_the_first_format_only_a_finished_training_is_kept_and_its_weights_are_renamed(checkpoints):
    write_weights({"decoder.word_gates.weight": torch.ones(9)}, checkpoints.folder / "best-1.safetensors")
    progress = checkpoints.progress().model_copy(update={"format_version": 1})
    (checkpoints.folder / "progress.json").write_text(progress.model_dump_json())
    assert not checkpoints.discard_damaged(epochs=2)
    assert list(checkpoints.best_weights(checkpoints.progress())) == ["decoder.cell.read_words.weight"]
    assert checkpoints.discard_damaged(epochs=3)


def test_a_finished_training_needs_only_its_best_weights(checkpoints):
    (checkpoints.folder / SHARD).unlink()
    assert not checkpoints.discard_damaged(epochs=2)
    assert checkpoints.progress().epoch == 2
