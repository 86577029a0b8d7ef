"""The device that this process runs its networks on.

A GPU counts only once a kernel has run on it: torch also lists those whose driver or architecture it
cannot use. torch is imported late, since the commands that only launch a job come here too.
"""

import json
import logging
import os
import re
import subprocess
import sys
import warnings
from collections.abc import Callable, Hashable
from functools import cache, wraps
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    import torch

Key = TypeVar("Key", bound=Hashable)
Loaded = TypeVar("Loaded")

VISIBLE_GPUS = "CUDA_VISIBLE_DEVICES"
_is_spark_driver = False
_first_partition: int | None = None


def worker_device() -> "torch.device":
    """The GPU that Spark gave this task, else any that works, else the CPU."""
    import torch

    # Only a Spark worker has imported this module already. Other processes must not pay for the import.
    spark = sys.modules.get("pyspark.taskcontext")
    task = spark.TaskContext.get() if spark else None
    if _is_spark_driver:
        candidates = []
    elif task and (assigned := (task.resources() or {}).get("gpu")):
        candidates = [_assigned_gpu(assigned.addresses[0])]
    else:
        candidates = _unassigned_gpus(task.partitionId() if task else 0)
    working = next(filter(gpu_works, candidates), None)
    if working is None:
        return torch.device("cpu")
    # By default cuDNN rounds float32 to ten bits, which would reorder a photo's strongest channels.
    torch.backends.cudnn.allow_tf32 = False
    return torch.device("cuda", working)


def once_per_device(load: Callable[[Key], Loaded]) -> Callable[[Key], Loaded]:
    """Cache a network's loader. Spark keeps a Python worker between tasks, but may give each another GPU."""
    loaded = cache(lambda key, device: load(key))
    return wraps(load)(lambda key: loaded(key, worker_device()))


def leave_gpus_to_workers() -> None:
    """Keep this process on the CPU. Spark's driver loads networks only to check them, and needs no GPU."""
    global _is_spark_driver
    _is_spark_driver = True


def gpu_works(index: int) -> bool:
    """Whether a kernel runs on torch's GPU `index`. It is tried once, and a failure is reported once."""
    if fault := _kernel_fault(index):
        _report(fault)
    return not fault


@cache
def gpu_faults() -> dict[str, str | None]:
    """Map each visible GPU's name in CUDA_VISIBLE_DEVICES to the reason why torch cannot use it, or None.

    Another process tries them, so that this one, which launches the work, holds no CUDA context.
    """
    import torch

    if not torch.cuda.device_count():
        return {}
    done = subprocess.run([sys.executable, "-P", "-m", __name__], capture_output=True, errors="replace")
    names = _visible_names() or map(str, range(torch.cuda.device_count()))
    if done.returncode:
        return dict.fromkeys(names, f"Trying a kernel ended Python with status {done.returncode}")
    return dict(zip(names, json.loads(done.stdout.splitlines()[-1]), strict=False))


def report_gpu_faults() -> None:
    for fault in filter(None, gpu_faults().values()):
        _report(fault)


def usable_gpus() -> list[str]:
    return [name for name, fault in gpu_faults().items() if not fault]


def gpu_variables() -> dict[str, str]:
    """Variables that hide the GPUs which failed from a launched job, so that it does not try them again."""
    if not any(gpu_faults().values()):
        return {}
    usable = usable_gpus()
    return {VISIBLE_GPUS: ",".join(usable)} | ({} if usable else {"DS_ACCELERATOR": "cpu"})


def _visible_names() -> list[str]:
    return [name.strip() for name in os.environ.get(VISIBLE_GPUS, "").split(",") if name.strip()]


@cache
def _assigned_gpu(address: str) -> int:
    """torch's index for an address from Spark's discovery script: `nvidia-smi`'s index, or a UUID."""
    import torch

    if address in (names := _visible_names()):
        return names.index(address)
    if address.isdigit():
        if not names:
            os.environ.setdefault("CUDA_DEVICE_ORDER", "PCI_BUS_ID")  # the order of nvidia-smi
        return int(address)
    gpus = range(torch.cuda.device_count() if torch.cuda.is_available() else 0)
    uuids = [f"GPU-{torch.cuda.get_device_properties(index).uuid}" for index in gpus]
    return uuids.index(address) if address in uuids else len(uuids)


def _unassigned_gpus(partition: int) -> list[int]:
    """List all GPUs in order of preference.

    A worker's first partition decides the order, so that workers spread over the GPUs and each keeps its own.
    """
    import torch

    global _first_partition
    first = _first_partition = partition if _first_partition is None else _first_partition
    count = torch.cuda.device_count()
    return [(first + step) % count for step in range(count)]


@cache
def _kernel_fault(index: int) -> str | None:
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):  # torch's warning repeats the error at length
            torch.ones(1, device=f"cuda:{index}").add(1).item()
    except Exception as error:  # RuntimeError, AssertionError or DeferredCudaCallError
        return re.split(r"\.?\n|\. ", str(error).strip())[0] or type(error).__name__
    return None


@cache
def _report(fault: str) -> None:
    logging.getLogger(__name__).warning(
        "torch cannot use a GPU, so the work goes to another GPU or to the CPU. Its reason: %s. "
        "Update the driver, or install a build of torch that suits the card.",
        fault,
    )


if __name__ == "__main__":
    from torch.cuda import device_count

    print(json.dumps([_kernel_fault(index) for index in range(device_count())]))
