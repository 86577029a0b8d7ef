"""How `spark-submit` is called."""

import json
import os
import re
import sys
from pathlib import Path

from storymine.conf.settings import Spark
from storymine.conf.spark_properties import spark_properties
from storymine.pipeline.launch.java_options import java_options
from storymine.store.downloads.resources import delta_jars, spark_home

_JAVA_OPTIONS = "spark.driver.defaultJavaOptions"


def submit_options(settings: Spark, private_folder: Path, is_short: bool = False) -> list[str]:
    """Return spark-submit's options. Properties, which may be secret, go in a file in `private_folder`."""
    properties = spark_properties(settings, settings.master)
    if settings.master.startswith("local"):
        properties[_JAVA_OPTIONS] = " ".join([*java_options(is_short), properties[_JAVA_OPTIONS]])
    # --jars would replace the user's own, such as an object store's connector.
    jars = filter(None, [*(jar.as_uri() for jar in delta_jars()), properties.pop("spark.jars", None)])
    properties["spark.jars"] = ",".join(jars)
    path = private_folder / "spark.properties"
    path.write_text("".join(f"{_escaped(name)}={_escaped(value)}\n" for name, value in properties.items()))
    # Unlike --properties-file, this adds to the user's spark-defaults.conf.
    return ["--master", settings.master, "--extra-properties-file", str(path)]


def _escaped(text: str) -> str:
    """Escape text for a Java properties file, which has JSON's escapes and three separator characters."""
    return re.sub("[ =:]", r"\\\g<0>", json.dumps(text)[1:-1])


def submit_environment(settings: Spark) -> dict[str, str]:
    """Variables that make Spark use this Python, unless the user chose another for the executors."""
    environment = {
        "PYSPARK_PYTHON": os.environ.get("PYSPARK_PYTHON", sys.executable),
        "PYSPARK_DRIVER_PYTHON": sys.executable,
        # Spark's own search for it fails if Python lies in a folder with a space.
        "SPARK_HOME": os.environ.get("SPARK_HOME") or str(spark_home()),
    }
    if settings.master.startswith("local"):
        environment |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    return environment
