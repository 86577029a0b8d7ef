"""The GPU settings of docs/operations.md, on a standalone cluster. No kernel is run."""

import os
import sys

import pytest

from tests.cluster.servers import LOOPBACK, spark_cluster
from tests.commands import run

pytestmark = pytest.mark.cluster
JOB = """
from pyspark import SparkContext

def devices(rows):
    from storymine.hardware import device
    device.gpu_works = lambda index: True
    return [str(device.worker_device())]

print(SparkContext().range(4, numSlices=4).mapPartitions(devices).collect())
"""


def test_each_task_takes_the_gpu_that_spark_assigns(tmp_path):
    discovery, job = tmp_path / "gpus.sh", tmp_path / "job.py"
    discovery.write_text("""#!/bin/sh\necho '{"name": "gpu", "addresses": ["3"]}'\n""")
    discovery.chmod(0o755)
    job.write_text(JOB)
    properties = {
        "spark.executor.resource.gpu.amount": 1,
        "spark.task.resource.gpu.amount": 0.25,
        "spark.executor.resource.gpu.discoveryScript": discovery,
        "spark.executor.resource.gpu.vendor": "nvidia.com",
        "spark.driver.host": LOOPBACK,
        "spark.ui.enabled": "false",
    }
    options = [part for name, value in properties.items() for part in ("--conf", f"{name}={value}")]
    variables = {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": LOOPBACK}
    worker = f"-Dspark.worker.resource.gpu.amount=1 -Dspark.worker.resource.gpu.discoveryScript={discovery}"
    with spark_cluster(tmp_path, worker) as (master, _):
        done = run("spark-submit", "--master", master, *options, job, env=os.environ | variables)
    assert str(["cuda:3"] * 4) in done.stdout
