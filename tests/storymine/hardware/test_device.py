import subprocess
import sys
from os import environ
from types import SimpleNamespace

import pytest
import torch
from pyspark import TaskContext
from pyspark.resource import ResourceInformation

from storymine.hardware import device
from tests.stand_ins import unusable_gpus


def test_gpus_that_are_listed_but_run_no_kernel_are_reported_once_and_left_for_the_cpu(tmp_path):
    program = (
        "import torch; from storymine.hardware.device import worker_device;"
        "print(torch.cuda.device_count(), worker_device(), worker_device())"
    )
    variables = environ | unusable_gpus(tmp_path) | {"CUDA_VISIBLE_DEVICES": "0,1"}
    done = subprocess.run([sys.executable, "-c", program], env=variables, capture_output=True, text=True)
    assert done.stdout == "2 cpu cpu\n"
    assert done.stderr.count("torch cannot use a GPU") == 1


@pytest.fixture
def assign(monkeypatch):
    """Make this process a Spark task with the given GPU, on a machine whose GPUs all work."""
    monkeypatch.setattr(device, "gpu_works", lambda index: True)
    monkeypatch.setattr(device, "_is_spark_driver", False)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "6,7")

    def assign(address):
        task = SimpleNamespace(resources=lambda: {"gpu": ResourceInformation("gpu", [address])})
        monkeypatch.setattr(TaskContext, "get", lambda: task)

    yield assign
    device._assigned_gpu.cache_clear()


def test_a_worker_loads_its_network_once_for_each_gpu_that_spark_assigns(assign):
    load, loaded = device.once_per_device(lambda name: [device.worker_device()]), []
    for address in "767":
        assign(address)
        loaded.append(load("network"))
    assert loaded == [[torch.device("cuda", index)] for index in (1, 0, 1)]
    assert loaded[0] is loaded[2]
