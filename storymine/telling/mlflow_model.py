"""The MLflow face of a storyteller.

Every registered model holds a copy of this file, which later releases run: use only the public API here.
"""

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

from storymine import Storyteller


class StorytellerModel(PythonModel):
    # MLflow derives a signature from type hints on `predict`; ours is given when the model is logged.
    def load_context(self, context):  # type: ignore[no-untyped-def]
        self.storyteller = Storyteller.load(context.artifacts["storyteller"])

    def predict(self, context, model_input, params=None):  # type: ignore[no-untyped-def]
        # bytes() refuses a string, so a request can never name a path on the server.
        albums = ([bytes(photo) for photo in photos] for photos in model_input["photos"])
        return pd.DataFrame({"story": [self.storyteller.tell(photos).text for photos in albums]})


set_model(StorytellerModel())
