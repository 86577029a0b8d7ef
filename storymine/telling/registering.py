"""A saved bundle as a registered MLflow model that can be served."""

import io
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from PIL import Image

from storymine import __version__
from storymine.store.model_files import SIZES_TAG, file_sizes
from storymine.store.registry import STORYTELLER, Run
from storymine.telling.serving.params import PARAMS


def register_storyteller(
    run: Run, bundle: Path, tags: Mapping[str, str], requirements: Sequence[str] = ()
) -> str:
    """Log a saved bundle as a pyfunc model, register it, and return its `models:/` URI.

    `requirements` are the pip requirements that it has besides storymine.
    """
    import mlflow

    sizes = {}

    def save_model(path: str, mlflow_model: Any, **_: object) -> None:
        save_storyteller(bundle, Path(path), requirements, mlflow_model)
        sizes[SIZES_TAG] = file_sizes(Path(path))

    # pyfunc.log_model would load the model and run the example. Only Model.log can be told not to, and it
    # passes that option on to the flavor's save_model, which pyfunc's refuses.
    with run.registry.as_default(), mlflow.start_run(run_id=run.id):
        logged = mlflow.models.Model.log(
            artifact_path=None,
            name="storyteller",
            flavor=SimpleNamespace(save_model=save_model),
            flavor_name="pyfunc",
            validate_serving_input=False,
        )
        version = mlflow.register_model(logged.model_uri, STORYTELLER, tags={**tags, **sizes})
    return f"models:/{STORYTELLER}/{version.version}"


def save_storyteller(
    bundle: Path, folder: Path, requirements: Sequence[str] = (), mlflow_model: Any = None
) -> None:
    """Wrap a saved bundle as a pyfunc model in `folder`."""
    import mlflow
    import pandas as pd

    mlflow.pyfunc.save_model(
        str(folder),
        mlflow_model=mlflow_model,
        python_model=str(files("storymine.telling") / "mlflow_model.py"),
        artifacts={"storyteller": str(bundle)},
        pip_requirements=[f"storymine=={__version__}", *requirements],
        signature=_signature(),
        input_example=pd.DataFrame({"photos": [[example_photo()]]}),
    )


def example_photo() -> bytes:
    """A small PNG of sky over grass."""
    picture = Image.new("RGB", (64, 48), "skyblue")
    picture.paste("green", (0, 32, 64, 48))
    picture.save(contents := io.BytesIO(), "PNG")
    return contents.getvalue()


def _signature() -> Any:
    from mlflow.models import ModelSignature
    from mlflow.types.schema import AnyType, ColSpec, DataType, ParamSchema, ParamSpec, Schema

    # Not Array(binary): MLflow passes that through NumPy's byte strings, which drop the zeros that end
    # many WebP, BMP and TIFF files.
    inputs = Schema([ColSpec(AnyType(), "photos"), ColSpec(AnyType(), "album_id", required=False)])
    params = [
        ParamSpec(name, kind, absent, (-1,) if absent == [] else None)
        for name, (kind, absent) in PARAMS.items()
    ]
    # The answer has further columns. Were they declared, a Spark UDF would give a struct and no string.
    return ModelSignature(inputs, Schema([ColSpec(DataType.string, "story")]), ParamSchema(params))
