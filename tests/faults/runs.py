"""Starting whole runs on a few albums, and watching them."""

import signal
import subprocess
import sys
from pathlib import Path

import psutil
import torch
from safetensors.torch import load_file

from storymine.conf.loading import load_settings
from storymine.pipeline.plan import Plan
from storymine.pipeline.training import story_training
from storymine.store.workspace import Workspace
from tests.cluster.servers import wait_for

OVERRIDES = ["model=fused", "training.epochs=4", "features.chunk_size=40", "training.sampling_every=1"]


def arguments(folder, *overrides, data=()):
    sets = [part for override in (*OVERRIDES, *overrides) for part in ("--set", override)]
    sources = [part for source in data for part in ("--data", source)]
    return ["run", *sources, "--config", "demo", "--workspace", str(folder), *sets]


def plan_of(folder, *overrides):
    return Plan(Workspace(folder), load_settings("demo", [*OVERRIDES, *overrides]))


def start(words, **options):
    command = [Path(sys.executable).with_name("storymine"), *words]
    # A shell starts background jobs deaf to Ctrl-C, and their children would inherit that.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    return psutil.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True, **options)


def reach(process, condition):
    """Wait until the condition holds, and give the processes that the run has by then."""
    wait_for(lambda: condition() or process.poll() is not None, "the run", 900)
    assert process.poll() is None, process.stderr.read()
    return process.children(recursive=True)


def finish(process, status=0):
    said = process.communicate(timeout=900)[1]
    assert process.returncode == status and "Traceback" not in said, said
    return said


def new_epoch(folder):
    """A condition: a training that starts from now on has finished an epoch."""
    before = set(folder.glob("checkpoints/*/progress.json"))
    return lambda: set(folder.glob("checkpoints/*/progress.json")) - before


def done(said):
    """The stages that a run did not skip."""
    return [line.split()[1] for line in said.splitlines() if line.startswith("✓")]


def assert_same_weights(*plans):
    paths = (path for plan in plans for path in story_training(plan).folder.glob("best-*"))
    torch.testing.assert_close(*map(load_file, paths), rtol=0, atol=0)
