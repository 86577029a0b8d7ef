"""`storymine ui`."""

import os
import socket
import sys
from typing import Annotated

import typer

from storymine.cli import options
from storymine.errors import InputError

_LOOPBACK = "127.0.0.1"
_VARIABLES = {
    "MLFLOW_DISABLE_TELEMETRY": "true",  # the web page takes this setting from the server
    "MLFLOW_MODEL_CATALOG_URI": "",  # or the server would fetch language models' prices from GitHub
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # processes that serve only MLflow's GenAI features
}


def ui(
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 5000,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
) -> None:
    """Show the runs and models in MLflow's UI, on this machine only and without telemetry."""
    from storymine.store.registry import Registry

    place = options.open_workspace(workspace)
    registry = Registry(place)
    if registry.uri.startswith("http"):
        print(f"The MLflow server has its own UI: {registry.how_to_open()}")
        return
    if not registry.exists:
        raise InputError(
            f"{place.folder} has no MLflow runs yet. Start with `storymine run`, or name another --workspace."
        )
    registry.experiment()  # checks the store, and updates its artifact paths if the workspace has moved
    try:
        socket.create_server((_LOOPBACK, port)).close()
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise InputError(f"Cannot listen on port {port}: {cause}. Give another --port.") from None
    print(f"MLflow's UI is starting at http://{_LOOPBACK}:{port}. Ctrl-C stops it.", flush=True)
    command = [sys.executable, "-m", "mlflow", "server", "--host", _LOOPBACK, "--port", str(port)]
    command += ["--workers", "1", "--no-serve-artifacts"]
    command += ["--default-artifact-root", (place.folder / "mlflow" / "artifacts").as_uri()]
    # The URI may hold a database password, so it goes in the environment, where `ps` does not show it.
    stores = dict.fromkeys(("MLFLOW_BACKEND_STORE_URI", "MLFLOW_REGISTRY_STORE_URI"), registry.uri)
    # MLflow replaces this process, and passes SIGINT and SIGTERM on to its server.
    os.execve(sys.executable, command, os.environ | _VARIABLES | stores)
