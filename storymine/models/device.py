"""The device that this process runs its networks on."""

import os

import torch


def worker_device() -> torch.device:
    """A GPU when there is one. The workers of one machine spread over its GPUs by process id."""
    gpus = torch.cuda.device_count()
    return torch.device("cuda", os.getpid() % gpus) if gpus else torch.device("cpu")
