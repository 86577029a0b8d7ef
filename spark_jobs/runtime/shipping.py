"""A storyteller on Spark's executors, which have no workspace or tracking server to fetch it from."""

from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from pyspark import Broadcast
from pyspark.sql import SparkSession

from storymine import Storyteller
from storymine.hardware.device import worker_device
from storymine.telling.registering import example_photo

ShippedModel = Broadcast[dict[Path, bytes]]
"""The contents of a model's files, by their paths in its folder."""


def ship(spark: SparkSession, folder: Path) -> ShippedModel:
    _load_and_try(folder)  # tried on the driver first, where a failure gives a clear message
    paths = filter(Path.is_file, folder.rglob("*"))
    return spark.sparkContext.broadcast({path.relative_to(folder): path.read_bytes() for path in paths})


def unpack(model: ShippedModel) -> Storyteller:
    """Load the model once in each Python worker, which keeps it between tasks on the same device."""
    return _unpack(model, str(worker_device()))


@lru_cache(maxsize=1)
def _unpack(model: ShippedModel, device: str) -> Storyteller:
    with TemporaryDirectory() as folder:
        for name, contents in model.value.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(contents)
        return _load_and_try(Path(folder))


def _load_and_try(folder: Path) -> Storyteller:
    """Load a model and tell one story, so that one that cannot run fails at once and not for every album."""
    storyteller = Storyteller.load(folder)
    storyteller.tell([example_photo()])
    return storyteller
