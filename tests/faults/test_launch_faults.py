"""The real `deepspeed` launcher, with GPUs that fail, a slow leader and a command that is ended."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from storymine import InputError
from tests.cluster.servers import wait_for
from tests.commands import run
from tests.launched import launch, ranks_in
from tests.stand_ins import other_machines, unusable_gpus

pytestmark = pytest.mark.faults
ROOT, JOIN = Path(__file__).parents[2], Path(__file__).with_name("join_on_ranks.py")


@pytest.fixture
def two_machines(tmp_path, monkeypatch):
    """The setting that names their hostfile."""
    for name, value in (other_machines(tmp_path) | {"PYTHONPATH": str(ROOT)}).items():
        monkeypatch.setenv(name, value)
    (tmp_path / "hostfile").write_text("first slots=1\nsecond slots=1\n")
    return f"deepspeed.hostfile={tmp_path / 'hostfile'}"


def test_ranks_on_two_machines_wait_for_a_validation_that_outlasts_the_timeout(two_machines, tmp_path):
    _, ranks = launch(tmp_path / "workspace", two_machines, script=JOIN)
    outcomes = [(rank["CROSS_RANK"], rank["total"], rank["validated"]) for rank in ranks]
    assert outcomes == [("0", 3, "validated"), ("1", 3, "validated")]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_ranks_on_other_machines_end_with_the_command_and_leave_no_secret(two_machines, tmp_path, ending):
    workspace = tmp_path / "workspace"
    program = "import sys, pathlib, tests.launched as t; t.launch(pathlib.Path(sys.argv[1]), sys.argv[2])"
    command = subprocess.Popen(
        [sys.executable, "-c", program, workspace, two_machines],
        env=os.environ | {"STORYMINE_TEST_SLEEP": "120", "MLFLOW_TRACKING_PASSWORD": "key-of-mlflow"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    )
    wait_for(lambda: len(ranks_in(workspace)) == 2, "both ranks", 100)
    ranks = [psutil.Process(rank["pid"]) for rank in ranks_in(workspace)]
    assert not set(ranks) & set(psutil.Process(command.pid).children(recursive=True))

    command.send_signal(ending)
    command.wait()

    def has_ended(rank):
        with suppress(psutil.NoSuchProcess):
            return rank.status() == psutil.STATUS_ZOMBIE
        return True

    wait_for(lambda: all(map(has_ended, ranks)), "the ranks to end", 60)
    left = [path for path in workspace.glob("*/*") if b"key-of-mlflow" in path.read_bytes()]
    assert left == []


@pytest.mark.parametrize("gpus", ["GPU-8932f937-d72c-4106-c12f-20bd9faed9f6", "6", ""])
def test_without_a_count_of_ranks_any_choice_of_gpus_reaches_them(tmp_path, monkeypatch, gpus):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", gpus)
    _, ranks = launch(tmp_path)
    assert {rank["CUDA_VISIBLE_DEVICES"] for rank in ranks} == {gpus}


@pytest.fixture
def old_gpus(two_machines, tmp_path):
    """The setting for two machines that each have two GPUs, which DeepSpeed takes and torch cannot use."""
    variables = unusable_gpus(tmp_path) | {"DS_ACCELERATOR": "cuda"}
    lines = "".join(f"{name}={value}\n" for name, value in variables.items())
    (tmp_path / ".deepspeed_env").write_text(lines)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        yield two_machines


def test_ranks_whose_gpus_run_no_kernel_say_so_and_take_the_cpu(old_gpus, tmp_path):
    events, ranks = launch(tmp_path / "workspace", old_gpus, script=JOIN)
    assert [(rank["device"], rank["total"]) for rank in ranks] == [("cpu", 3)] * 2
    assert "training on the CPU, as rank 0 has no GPU that works" in [event.text for event in events]


def test_more_ranks_than_gpus_are_refused(old_gpus, tmp_path, monkeypatch):
    (tmp_path / "hostfile").write_text("first slots=2\n")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    with pytest.raises(InputError, match=r"2 ranks need as many GPUs, and .* has 1"):
        launch(tmp_path / "workspace", old_gpus, script=JOIN)


def test_doctor_passes_with_gpus_that_run_no_kernel_and_names_them(tmp_path):
    said = run("storymine", "doctor", "--fix", env=os.environ | unusable_gpus(tmp_path)).stdout
    assert "torch cannot use GPU 1" in said
    assert "everything runs on the CPU" in said
