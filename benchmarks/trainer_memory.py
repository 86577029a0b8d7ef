"""Measure the trainer's memory as it spools a generated workspace and learns from some batches of it.

Usage: python benchmarks/trainer_memory.py FOLDER
"""

import sys
import threading
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from generated_workspace import plan_of, spooled, story_task

_BATCHES = 20


def own_gigabytes() -> float:
    """Without the pages of mapped files, which the system takes back when it needs them."""
    memory = psutil.Process().memory_info()
    return (memory.rss - memory.shared) / 1e9


def main(folder: Path) -> None:
    seen = [own_gigabytes()]

    def watch() -> None:
        while True:
            seen.append(own_gigabytes())
            time.sleep(0.05)

    threading.Thread(target=watch, daemon=True).start()
    plan = plan_of(folder, ["model=sgemb"])
    with TemporaryDirectory(dir=folder) as scratch:
        splits = spooled(plan, Path(scratch))
        samples, size = len(seen), sum(path.stat().st_size for path in Path(scratch).rglob("*")) / 1e9
        task, _ = story_task(plan, splits, Path(scratch))
        for examples in np.random.default_rng(0).integers(len(task.weights), size=(_BATCHES, 64)):
            task.loss(task.network, task.prepare(examples), 0).backward()
    print(
        f"{len(task.weights):,} stories, a spool of {size:.2f} GB. Peak memory: {max(seen[:samples]):.2f} GB "
        f"while spooling, {max(seen[samples:]):.2f} GB while learning."
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
