"""Check the GPU path against the CPU's, and time it. It needs no network, and ends within ten minutes.

Usage: python benchmarks/gpu.py [CHECK...] [--rehearse]

Each check has a process of its own, since a CUDA error spoils the rest of a process.
"""

import argparse
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

SECONDS = {
    "features": 40,
    "losses": 50,
    "stories": 50,
    "lora": 50,
    "steps": 50,
    "compiled": 190,
    "epoch": 160,
}
"""The time limit of each function of `gpu_checks.py`."""


def outcome(check: str, device: str) -> str:
    command = [sys.executable, Path(__file__).with_name("gpu_checks.py"), check, device]
    hidden = {"CUDA_VISIBLE_DEVICES": "", "DS_ACCELERATOR": "cpu"} if device == "cpu" else {}
    process = psutil.Popen(command, env=os.environ | {"HF_HUB_OFFLINE": "1"} | hidden)
    try:
        return "FAILED" if process.wait(SECONDS[check] if device == "cuda" else None) else "passed"
    except (psutil.TimeoutExpired, subprocess.TimeoutExpired):
        for each in (*process.children(recursive=True), process):
            with suppress(psutil.NoSuchProcess):
                each.kill()
        return "TIMED OUT"


def main(checks: list[str], rehearse: bool) -> None:
    import torch

    if not (rehearse or torch.cuda.is_available()):
        raise SystemExit("torch finds no GPU. --rehearse tries this script itself, in small on the CPU.")
    print(
        "A rehearsal on the CPU" if rehearse else torch.cuda.get_device_name(), torch.__version__, flush=True
    )
    outcomes = []
    for check in checks or SECONDS:
        started = time.monotonic()
        outcomes.append(outcome(check, "cpu" if rehearse else "cuda"))
        print(f"== {check}: {outcomes[-1]} in {time.monotonic() - started:.0f} s", flush=True)
    sys.exit(set(outcomes) != {"passed"})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checks", nargs="*", metavar="CHECK", help=f"any of: {', '.join(SECONDS)}")
    parser.add_argument("--rehearse", action="store_true", help="run small forms of the checks on the CPU")
    arguments = parser.parse_args()
    if unknown := set(arguments.checks) - set(SECONDS):
        parser.error(f"There is no check {min(unknown)}.")
    main(**vars(arguments))
