import json
import os
import socket
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from storymine import InputError
from storymine.cli.ui import ui
from storymine.store.registry import Registry
from storymine.store.workspace import Workspace
from tests.cluster.servers import LOOPBACK, free_port, started


@pytest.fixture(scope="module")
def tracked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ui") / "work space"
    run = Registry(Workspace(folder)).new_run("mine", {})
    run.log_json({"seed": 7}, "settings.json")
    return folder, run.id


@pytest.mark.faults
def test_the_ui_shows_the_workspaces_runs_on_loopback_without_telemetry(tracked, tmp_path):
    (folder, run_id), port = tracked, free_port()
    command = [Path(sys.executable).with_name("storymine"), "ui", "--port", port, "--workspace", folder]
    variables = os.environ | {"MLFLOW_DISABLE_TELEMETRY": "false"}

    def get(path):
        with build_opener(ProxyHandler({})).open(f"http://{LOOPBACK}:{port}/{path}") as answer:
            return json.load(answer)

    with started(command, tmp_path / "log", "Uvicorn running on", env=variables, cwd=tmp_path) as process:
        assert get(f"get-artifact?run_id={run_id}&path=settings.json") == {"seed": 7}
        # Under pytest MLflow never sends any, so only the servers' variable can show that it is off.
        servers = process.children(recursive=True)
        assert {each.environ()["MLFLOW_DISABLE_TELEMETRY"] for each in servers} == {"true"}
        sockets = [each for server in servers for each in server.net_connections()]
        assert {each.laddr.ip for each in sockets} == {LOOPBACK}
    assert [path.name for path in tmp_path.iterdir()] == ["log"]


def test_a_port_in_use_is_named(tracked):
    with socket.create_server((LOOPBACK, 0)) as other, pytest.raises(InputError, match="Give another --port"):
        ui(other.getsockname()[1], tracked[0])


def test_a_folder_without_runs_is_refused_and_stays_empty(tmp_path):
    with pytest.raises(InputError, match="has no MLflow runs yet"):
        ui(free_port(), tmp_path)
    assert list(tmp_path.iterdir()) == []
