"""MLflow's scoring server around one loaded model, with limits on each request."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import numpy as np

from storymine.errors import InputError
from storymine.telling.registering import example_photo
from storymine.telling.serving.answers import MAX_BYTES, require_within_limits
from storymine.telling.serving.params import tell_options

# Further requests wait with their bodies unread, which bounds the memory.
_REQUESTS_AT_ONCE = 2
_Message = dict[str, Any]
_Receive = Callable[[], Awaitable[_Message]]


class _CheckedModel:
    """MLflow would drop a parameter that it does not know, and answer as if it had been honoured."""

    def __init__(self, model: Any) -> None:
        self._model, self.metadata = model, model.metadata

    def predict(self, data: Any, params: Any = None) -> Any:
        import pandas as pd
        from mlflow.exceptions import MlflowException

        try:
            tell_options(dict.fromkeys(params if isinstance(params, dict) else ()))
            rows = data.to_dict("records") if isinstance(data, pd.DataFrame) else data
            if isinstance(rows, dict) and isinstance(albums := rows.get("photos"), list | np.ndarray):
                rows = [{"photos": album} for album in albums]
            if isinstance(rows, list) and len(rows) > 1:
                _require_small(rows)
        except InputError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None
        return self._model.predict(data, params=params)


def application(model_folder: Path, timeout: int, fixed: dict[str, Any]) -> Callable[..., Awaitable[None]]:
    """Load a model and tell one story, so that the first request waits for no network. Return the app."""
    os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_SCORING_SERVER_REQUEST_TIMEOUT=str(timeout))
    import mlflow
    from mlflow.pyfunc import scoring_server
    from starlette.responses import JSONResponse

    model = mlflow.pyfunc.load_model(str(model_folder))
    wrapper = model.unwrap_python_model()
    wrapper.fixed = fixed
    wrapper.storyteller.tell([example_photo()], **fixed)
    scoring, turns = scoring_server.init(_CheckedModel(model)), asyncio.Semaphore(_REQUESTS_AT_ONCE)

    async def limited(scope: _Message, receive: _Receive, send: Any) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            return await scoring(scope, receive, send)
        async with turns:
            is_short = int(dict(scope["headers"]).get(b"content-length", 0)) <= MAX_BYTES
            if is_short and (replayed := await _buffered(receive)):
                return await scoring(scope, replayed, send)
        message = f"A request has up to {MAX_BYTES >> 20} MiB. Send fewer photos, or smaller ones."
        refusal = JSONResponse({"error_code": "INVALID_PARAMETER_VALUE", "message": message}, 413)
        return await refusal(scope, receive, send)

    return limited


async def _buffered(receive: _Receive) -> _Receive | None:
    """Read a body, which may come in chunks of no stated length. None if it is too long."""
    messages: list[_Message] = []
    size = 0
    while not messages or messages[-1].get("more_body"):
        messages.append(await receive())
        if (size := size + len(messages[-1].get("body", b""))) > MAX_BYTES:
            return None
    messages.reverse()

    async def replay() -> _Message:
        return messages.pop() if messages else await receive()

    return replay


def _require_small(rows: list[Any]) -> None:
    """Hold all albums together to the limits. The model names an album that is bad by itself."""
    try:
        for row in rows:
            require_within_limits([row])
    except (InputError, AttributeError):
        return
    try:
        require_within_limits(rows)
    except InputError as error:
        raise InputError(f"The request is too large. {error}") from None
