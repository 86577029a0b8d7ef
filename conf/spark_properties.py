"""The Spark properties of a job."""

import os

from storymine.conf.loading import FOLDER
from storymine.conf.settings import Spark


def spark_properties(settings: Spark, master: str) -> dict[str, str]:
    properties = _read("spark.properties")
    # A cluster's Python workers inherit nothing from the driver, and load OpenMP before storymine.
    for name in ("OMP_WAIT_POLICY", "OPENBLAS_THREAD_TIMEOUT"):
        if name in os.environ:
            properties[f"spark.executorEnv.{name}"] = os.environ[name]
    if master.startswith("local"):
        properties |= _read("local.properties")
        # Spark's 200 partitions suit a cluster; on one machine their overhead outweighs small jobs.
        properties["spark.sql.shuffle.partitions"] = str(2 * (os.cpu_count() or 1))
    return properties | {
        name: str(value).lower() if isinstance(value, bool) else value
        for name, value in settings.properties.items()
    }


def _read(name: str) -> dict[str, str]:
    lines = (FOLDER / "spark" / name).read_text().splitlines()
    pairs = (line.split(maxsplit=1) for line in lines if line and not line.startswith("#"))
    return dict(pairs)
