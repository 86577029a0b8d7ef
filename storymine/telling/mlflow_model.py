"""The MLflow pyfunc wrapper of a storyteller.

Every registered model holds a copy of this file, which later releases run: use only the public API here.
"""

import base64
from contextlib import suppress

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

from storymine import InputError, Storyteller


class StorytellerModel(PythonModel):
    # MLflow derives a signature from type hints on `predict`; ours is given when the model is logged.
    def load_context(self, context):  # type: ignore[no-untyped-def]
        self.storyteller = Storyteller.load(context.artifacts["storyteller"])

    def predict(self, context, model_input, params=None):  # type: ignore[no-untyped-def]
        stories = []
        for number, photos in enumerate(model_input["photos"], 1):
            try:
                stories.append(self.storyteller.tell(_album(photos)).text)
            except InputError as error:
                # The server answers this with status 400 and no traceback.
                raise MlflowException.invalid_parameter_value(f"Album {number}: {error}") from None
        return pd.DataFrame({"story": stories})


def _album(photos: object) -> list[bytes]:
    """Only bytes reach `tell`, so a request can never name a file on the server."""
    if not isinstance(photos, list | tuple | np.ndarray):
        raise InputError("`photos` must hold a list of photos in each row.")
    return [_contents(photo, number) for number, photo in enumerate(photos, 1)]


def _contents(photo: object, number: int) -> bytes:
    if isinstance(photo, bytes | bytearray):
        return bytes(photo)
    if isinstance(photo, str):
        with suppress(ValueError):
            return base64.b64decode("".join(photo.split()), validate=True)
    raise InputError(
        f"Photo {number} is neither bytes nor base64. Send a file's contents, not a path or URL."
    )


set_model(StorytellerModel())
