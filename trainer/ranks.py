"""The processes that the `deepspeed` launcher started, and the communication between them."""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from tempfile import gettempdir
from typing import TypeVar

import deepspeed
import psutil
import torch
import torch.distributed as dist
from deepspeed.accelerator import get_accelerator, set_accelerator
from deepspeed.accelerator.cpu_accelerator import CPU_Accelerator
from deepspeed.constants import default_pg_timeout

from storymine.errors import InputError
from storymine.hardware.device import VISIBLE_GPUS, gpu_works
from storymine.pipeline.launch.events import Event, emit
from storymine.store.workspace import Workspace
from storymine.trainer.extension import load_extension

T = TypeVar("T")
_FOR_EVER = timedelta(days=24)  # its milliseconds still fit a C int


@dataclass(frozen=True)
class Ranks:
    rank: int
    count: int
    device: torch.device
    waiting: dist.ProcessGroup
    """A group without a timeout, in which ranks wait for rank 0. Gloo still notices a rank that has died."""

    @property
    def leads(self) -> bool:
        """Whether this is rank 0, the leader. Only the leader validates, logs and writes files."""
        return self.rank == 0

    def total(self, value: torch.Tensor) -> float:
        value = value.clone()
        dist.all_reduce(value)
        return value.item()

    def meet(self) -> None:
        dist.barrier(self.waiting)

    def from_leader(self, value: T) -> T:
        shared = [value]
        if self.count > 1:
            dist.broadcast_object_list(shared, group=self.waiting)
        return shared[0]


@contextmanager
def join_ranks(workspace: Workspace) -> Iterator[Ranks]:
    """Join the other ranks. The leader holds the workspace's lock meanwhile."""
    if "LOCAL_RANK" not in os.environ:
        raise InputError(
            "Start the trainer with the deepspeed launcher. `storymine train` does, and shows how."
        )
    rank, count, local_rank, local_count = (
        int(os.environ[name]) for name in ("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_SIZE")
    )
    if "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(max(1, torch.get_num_threads() // local_count))
    # Adam's moments for rare words decay into denormal numbers, which a CPU handles very slowly.
    torch.set_flush_denormal(True)
    # ninja, which builds DeepSpeed's extensions, is installed beside this Python.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    with ExitStack() as stack:
        if rank == 0:
            stack.enter_context(workspace.locked())
        store = _local_store(count) if count == local_count else next(dist.rendezvous("env://"))[0]
        device = _agree_on_device(store, rank, count, local_rank, local_count)
        backend = "nccl" if device.type == "cuda" else "gloo"
        dist.init_process_group(backend, store=store, rank=rank, world_size=count, timeout=default_pg_timeout)
        waiting = dist.new_group(backend="gloo", timeout=_FOR_EVER)
        assert isinstance(waiting, dist.ProcessGroup)  # only a rank outside the group gets a number
        load_extension()
        deepspeed.init_distributed(backend)
        dist.barrier()
        _unlink_shared_memory(local_rank)
        yield Ranks(rank, count, device, waiting)
        dist.barrier(waiting)  # ending an NCCL group is collective too, and the leader is still scoring
        dist.destroy_process_group()


def _agree_on_device(
    store: dist.Store, rank: int, count: int, local_rank: int, local_count: int
) -> torch.device:
    """Ranks must share a backend, so all take the CPU if one has no GPU that works."""
    wants_gpu = get_accelerator().device_name() == "cuda"
    if wants_gpu and 0 < (gpus := torch.cuda.device_count()) < local_count:
        raise InputError(
            f"{local_count} ranks need as many GPUs, and {socket.gethostname()} has {gpus} for them. "
            f"Lower deepspeed.ranks or the hostfile's slots, or name more GPUs in {VISIBLE_GPUS}."
        )
    store.set(f"gpu-{rank}", str(wants_gpu and gpu_works(local_rank)))
    lacking = [each for each in range(count) if store.get(f"gpu-{each}") != b"True"]
    if wants_gpu and lacking:
        set_accelerator(CPU_Accelerator())
    if rank == 0 and lacking and (wants_gpu or len(lacking) < count):
        emit(Event(kind="note", text=f"training on the CPU, as rank {lacking[0]} has no GPU that works"))
    get_accelerator().set_device(local_rank)
    return torch.device(get_accelerator().device_name(local_rank))


def _local_store(count: int) -> dist.Store:
    """Rendezvous through a file: torch's TCP store listens on every interface, whatever its address."""
    loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
    os.environ.setdefault("GLOO_SOCKET_IFNAME", loopback)
    os.environ.setdefault("NCCL_SOCKET_IFNAME", loopback)
    launcher = psutil.Process(os.getppid())
    meeting = Path(gettempdir()) / f"storymine-ranks-{launcher.pid}-{launcher.create_time():.2f}"
    return dist.FileStore(str(meeting), count)


def _unlink_shared_memory(local_rank: int) -> None:
    """DeepSpeed never removes its 69 MB buffer. Every rank has mapped it by now, so its name can go."""
    address, port = os.environ["MASTER_ADDR"], os.environ["MASTER_PORT"]
    name = f"deepspeed_allreduce_buffer_{os.getuid()}_{address}_{port}_{local_rank}"
    Path("/dev/shm", name).unlink(missing_ok=True)
