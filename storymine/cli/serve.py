"""`storymine serve`."""

import os
import socket
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from storymine.cli import options
from storymine.errors import InputError


def serve(
    model: options.ModelOption = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port. 0 takes a free one.")] = 5001,
    host: Annotated[
        str, typer.Option(help="The address to listen on. The server has no authentication.")
    ] = "127.0.0.1",
    timeout: Annotated[
        int, typer.Option(min=1, help="Seconds after which a request gets status 504.")
    ] = 3600,
    writer: options.WriterOption = None,
    writer_model: options.WriterModelOption = None,
    send_photos: options.SendPhotosOption = False,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
) -> None:
    """Serve a model over HTTP with MLflow's scoring protocol, warmed up and without telemetry."""
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    try:
        # Listening comes first, so that a taken port is reported before the model takes its time to load.
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Give another --port."
        ) from None
    import uvicorn

    from storymine.telling.bundle import bundle_folder
    from storymine.telling.finding import found_storyteller
    from storymine.telling.registering import save_storyteller
    from storymine.telling.serving.server import application

    fixed = {"writer": writer, "writer_model": writer_model, "send_photos": send_photos}
    chosen = model or ("starter" if writer else None)
    with (
        found_storyteller(options.open_workspace(workspace), chosen) as (folder, uri),
        TemporaryDirectory() as scratch,
    ):
        # A model of an earlier release is wrapped afresh, and so gets today's columns and parameters.
        save_storyteller(bundle_folder(folder, uri), Path(scratch, "model"))
        app = application(Path(scratch, "model"), timeout, fixed)
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    print(f"Serving {uri} at {address}/invocations. Ctrl-C stops it.", flush=True)
    uvicorn.Server(uvicorn.Config(app, interface="asgi3", log_level="warning")).run([listener])
