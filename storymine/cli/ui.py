"""`storymine ui`."""

import os
import socket
import sys
from typing import Annotated

import typer

from storymine.cli.options import DEFAULT_WORKSPACE, WorkspaceOption
from storymine.errors import InputError

_LOOPBACK = "127.0.0.1"
_VARIABLES = {
    "MLFLOW_DISABLE_TELEMETRY": "true",  # the page asks the server whether it may send any
    "MLFLOW_MODEL_CATALOG_URI": "",  # language models' prices, which the server would fetch from GitHub
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # processes that serve only MLflow's GenAI features
}


def ui(
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 5000,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Show the runs and models in MLflow's UI, on this machine only and without telemetry."""
    from storymine.store.registry import Registry
    from storymine.store.workspace import Workspace

    place = Workspace(workspace)
    registry = Registry(place)
    if registry.uri.startswith("http"):
        print(f"The MLflow server has its own UI: {registry.how_to_open()}")
        return
    if not registry.exists:
        raise InputError(
            f"{place.folder} has no MLflow runs yet. Start with `storymine run`, or name another --workspace."
        )
    registry.experiment()  # checks the store, and points that of a moved workspace at its artifacts
    try:
        socket.create_server((_LOOPBACK, port)).close()
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. Give another --port."
        ) from None
    print(f"MLflow's UI is starting at http://{_LOOPBACK}:{port}. Ctrl-C stops it.", flush=True)
    command = [sys.executable, "-m", "mlflow", "server", "--host", _LOOPBACK, "--port", str(port)]
    command += ["--workers", "1", "--no-serve-artifacts"]
    command += ["--default-artifact-root", (place.folder / "mlflow" / "artifacts").as_uri()]
    # In variables, a database's password stays out of the list of processes.
    stores = dict.fromkeys(("MLFLOW_BACKEND_STORE_URI", "MLFLOW_REGISTRY_STORE_URI"), registry.uri)
    # MLflow takes this process's place, and passes SIGINT and SIGTERM on to its server.
    os.execve(sys.executable, command, os.environ | _VARIABLES | stores)
