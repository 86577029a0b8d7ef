"""The MLflow pyfunc wrapper of a storyteller.

Every registered model holds a copy of this file, which later releases run: use only the public API here.
"""

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

from storymine import InputError, Storyteller


class StorytellerModel(PythonModel):
    # MLflow derives a signature from type hints on `predict`; ours is given when the model is logged.
    def load_context(self, context):  # type: ignore[no-untyped-def]
        self.storyteller = Storyteller.load(context.artifacts["storyteller"])
        self.fixed = {}  # the options that `storymine serve` was started with

    def predict(self, context, model_input, params=None):  # type: ignore[no-untyped-def]
        try:
            return pd.DataFrame(self.storyteller.answer(model_input.to_dict("records"), params, **self.fixed))
        except InputError as error:
            # The server answers this with status 400 and no traceback.
            raise MlflowException.invalid_parameter_value(str(error)) from None


set_model(StorytellerModel())
