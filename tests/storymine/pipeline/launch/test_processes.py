"""What the real `deepspeed` launcher hands to its ranks. The slower cases are in tests/faults."""

import sys

import pytest

from storymine import InputError
from storymine.conf.loading import load_settings
from storymine.pipeline.launch.deepspeed_command import local_arguments
from tests.launched import launch
from tests.stand_ins import other_machines, pdsh_command

SECRETS = {
    "MLFLOW_TRACKING_PASSWORD": "pa$$ word `of` 100%n",
    "MLFLOW_TRACKING_TOKEN": "token-of-mlflow",
    "AWS_SECRET_ACCESS_KEY": "key-of-aws",
    "HF_TOKEN": "token-of-the-hub",
}


@pytest.fixture
def hostfile(tmp_path, monkeypatch):
    for name, value in other_machines(tmp_path).items():
        monkeypatch.setenv(name, value)
    return tmp_path / "hostfile"


def test_ranks_get_the_users_gpus_and_threads_that_sleep(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "6,7")
    _, ranks = launch(tmp_path, "deepspeed.ranks=2")
    given = [(each["LOCAL_RANK"], each["CUDA_VISIBLE_DEVICES"], each["OMP_WAIT_POLICY"]) for each in ranks]
    assert given == [("0", "6,7", "PASSIVE"), ("1", "6,7", "PASSIVE")]


def test_the_ranks_are_as_many_as_the_gpus_that_work_and_see_no_others(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "GPU-a,GPU-b,GPU-c")
    faults = {"GPU-a": None, "GPU-b": "no kernel image", "GPU-c": None}
    monkeypatch.setattr("storymine.hardware.device.gpu_faults", lambda: faults)
    command = " ".join(local_arguments(load_settings().deepspeed, ["train.py"]))
    assert "--num_accelerators 2 " in command
    assert command.endswith(f"env CUDA_VISIBLE_DEVICES=GPU-a,GPU-c {sys.executable} -u train.py")


def test_ranks_on_other_machines_get_the_variables_and_no_secret_is_shown(hostfile, tmp_path, monkeypatch):
    given = SECRETS | {
        "MLFLOW_TRACKING_URI": "postgresql://user:key-of-the-database@127.0.0.1/runs",
        "JAVA_HOME": "/a java",
        "STORYMINE_CACHE": "/cache",
        "CUDA_VISIBLE_DEVICES": "6,7",
    }
    for name, value in given.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".deepspeed_env").write_text("OWN_SECRET=key-of-the-user\n")
    hostfile.write_text("first slots=2\n")
    workspace = tmp_path / "it's 100%n $HOME"

    events, ranks = launch(workspace, f"deepspeed.hostfile={hostfile}")

    expected = given | {"OWN_SECRET": "key-of-the-user", "OMP_WAIT_POLICY": "PASSIVE", "cwd": str(tmp_path)}
    assert [{name: rank.get(name) for name in expected} for rank in ranks] == [expected] * 2
    logs = "".join(path.read_text() for path in (workspace / "logs").iterdir())
    assert "A library repeats the password ***" in logs
    shown = logs + pdsh_command(tmp_path) + "".join(event.text for event in events)
    assert [each for each in [*SECRETS.values(), "key-of-the"] if each in shown] == []
    assert not list(workspace.glob(".launch*"))


def test_a_host_that_does_not_answer_is_named_before_any_rank_starts(hostfile, tmp_path):
    hostfile.write_text("first slots=1\nunreachable slots=1\n")
    with pytest.raises(InputError, match=r"^unreachable of the hostfile .* Could not resolve"):
        launch(tmp_path / "workspace", f"deepspeed.hostfile={hostfile}")
    assert not (tmp_path / "pdsh.json").exists()


def test_a_gpu_s_uuid_is_refused_for_several_machines(hostfile, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "GPU-8932f937")
    hostfile.write_text("first slots=1\nsecond slots=1\n")
    with pytest.raises(InputError, match="a UUID names a GPU of only one"):
        launch(tmp_path / "workspace", f"deepspeed.hostfile={hostfile}")
