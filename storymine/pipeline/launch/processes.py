"""Starting `spark-submit` and `deepspeed` as processes, with their output in a log file."""

import fcntl
import os
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from importlib.resources import files
from math import inf
from pathlib import Path
from shutil import disk_usage
from signal import SIGKILL
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from storymine.errors import InputError, StageError, machine_error
from storymine.hardware.device import gpu_variables, report_gpu_faults
from storymine.pipeline.launch import deepspeed_command
from storymine.pipeline.launch.events import EVENTS_VARIABLE, LISTENER_VARIABLE, Event
from storymine.pipeline.launch.redaction import redactor
from storymine.pipeline.launch.spark_submit import submit_environment, submit_options
from storymine.pipeline.plan import Plan
from storymine.schemas import PHOTOS
from storymine.store.downloads.java import require_java
from storymine.store.downloads.resources import INSTALL_ALL
from storymine.store.files import write_atomically
from storymine.store.lineage import fingerprint
from storymine.store.tables import Part

Listener = Callable[[Event], None]

# glibc would hand each step's tensors back to the system, and page faults then take a tenth of the time.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**30)}
# A wide graph encoder's huge gradients would fragment that heap to many times its size.
_KEEP_SMALL_BLOCKS = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**30)}
_FULL_BYTES, _FEW_ROWS = 2**20, 20_000
# The error of a rank whose peer was killed. A peer that raises an exception reports that first.
_LOST_RANK = "gloo.*Connection (reset|closed) by peer"
# After a rank fails, the launch is ended this much later, or remote ranks would wait until they time out.
_SECONDS_AFTER_FAULT = 30


def launch_spark(plan: Plan, target: str, listener: Listener, inputs: Collection[Part]) -> None:
    """Run the stale Spark stages behind a target of the plan, in one application. They read `inputs`."""
    submit, settings = launcher("spark-submit"), plan.settings.spark
    require_java()
    listener(Event(kind="progress", stage="spark", text="starting"))
    # Only jobs that read photos run a network, and looking for GPUs means importing torch.
    if uses_gpus := any(part.table is PHOTOS for part in inputs):
        report_gpu_faults()
    is_short = all(plan.tables.damage(part) or plan.tables.count(part) <= _FEW_ROWS for part in inputs)
    script = _script(plan, "spark_jobs", "stale_stages")
    with _scratch() as scratch, _listening(scratch, scratch) as environment:
        command = [submit, *submit_options(settings, scratch, is_short), *script, "--target", target]
        environment |= submit_environment(settings) | (gpu_variables() if uses_gpus else {})
        _follow("spark", command, environment, plan, listener)


def launch_trainer(plan: Plan, script: str, listener: Listener, then: Sequence[Plan] = ()) -> None:
    """Run a trainer script. The plans in `then` are trained after `plan`, in the same launch and ranks."""
    settings, hosts = plan.settings.deepspeed, deepspeed_command.remote_hosts(plan.settings.deepspeed)
    # The launcher's shebang line fails if the path of Python has a space.
    command = [sys.executable, launcher("deepspeed")]
    arguments = _script(plan, "trainer", script)
    arguments += [part for later in then for part in ("--then", _settings_file(later))]
    with _scratch() as scratch, ExitStack() as stack:
        shared = scratch
        if hosts:
            shared = stack.enter_context(deepspeed_command.shared_folder(plan.workspace.folder, hosts))
        allocator = _KEEP_SMALL_BLOCKS if script == "pretrain" else _KEEP_FREED_MEMORY
        environment = allocator | stack.enter_context(_listening(shared, scratch))
        if hosts:
            command += deepspeed_command.remote_arguments(settings, arguments, environment, shared)
            environment = deepspeed_command.remote_launcher_environment(environment)
            # DeepSpeed puts its folder unquoted into the remote command. It answers Ctrl-C with a `pkill`
            # on every machine, which would also end the user's other trainings there.
            options = {"cwd": "/", "start_new_session": True}
        else:
            report_gpu_faults()
            command += deepspeed_command.local_arguments(settings, arguments)
            environment, options = environment | gpu_variables(), {}
        listener(Event(kind="command", stage=script, text=shlex.join(command)))
        listener(Event(kind="progress", stage=script, text="starting"))
        _follow(script, command, environment, plan, listener, **options)


def launcher(name: str) -> str:
    path = Path(sys.executable).with_name(name)
    if not path.exists():
        raise InputError(f"{name} is not installed beside {sys.executable}. {INSTALL_ALL}")
    return str(path)


def _script(plan: Plan, package: str, name: str) -> list[str]:
    """Return the path of a script, followed by its arguments."""
    script, workspace = str(files(f"storymine.{package}") / f"{name}.py"), str(plan.workspace.folder)
    return [script, "--workspace", workspace, "--config", _settings_file(plan)]


def _settings_file(plan: Plan) -> str:
    """Write the settings to a file, so that a user can repeat the printed command, and return its path.

    `spark.properties` and `tables` may hold secrets, and are left out. Spark gets its properties from
    spark-submit, and the workspace records the table root.
    """
    settings = plan.settings.model_dump_json(indent=1, exclude={"spark": {"properties"}, "tables": True})
    path = plan.workspace.logs / f"settings-{fingerprint(settings)}.json"
    write_atomically(path, settings.encode())
    return str(path)


@contextmanager
def _scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="storymine-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


@contextmanager
def _listening(shared: Path, scratch: Path) -> Iterator[dict[str, str]]:
    """Yield the environment for a script that sends events through `shared`, and exits with this command."""
    (shared / "events").touch()
    with (shared / "listener").open("wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield {
            **os.environ,
            EVENTS_VARIABLE: str(shared / "events"),
            LISTENER_VARIABLE: lock.name,
            # A JVM or rank that is killed cannot remove its temporary files, which may be gigabytes.
            "TMPDIR": str(scratch),
            "SPARK_SUBMIT_OPTS": f'"-Djava.io.tmpdir={scratch}" {os.environ.get("SPARK_SUBMIT_OPTS", "")}',
            # Spark and DeepSpeed start `python -m`, where a file of the user's could shadow a library.
            "PYTHONSAFEPATH": "1",
        }


class _Tail:
    """A file that other processes append to."""

    def __init__(self, path: Path) -> None:
        self.path, self._offset = path, 0

    def read(self, to_end: bool = False) -> str:
        """Return the new complete lines. A network file system shows them only if the file is reopened."""
        with self.path.open("rb") as file:
            file.seek(self._offset)
            new = file.read()
        new = new if to_end else new[: new.rfind(b"\n") + 1]
        self._offset += len(new)
        return new.decode(errors="replace")


def _follow(
    name: str,
    command: list[str],
    environment: Mapping[str, str],
    plan: Plan,
    listener: Listener,
    **options: Any,
) -> None:
    log_path = plan.workspace.logs / f"{datetime.now():%Y%m%d-%H%M%S}-{name}.log"
    scratch, redact = Path(environment["TMPDIR"]), redactor({**os.environ, **plan.settings.spark.properties})
    events, output = _Tail(Path(environment[EVENTS_VARIABLE])), _Tail(scratch / "output")
    faults: list[Event] = []
    listener(Event(kind="note", stage=name, text=f"log: {log_path}"))
    with log_path.open("a", 1, "utf-8", "replace") as log, output.path.open("ab") as raw:
        log.write(redact(f"{shlex.join(command)}\n"))
        process = subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=raw, stderr=raw, **options
        )
        try:
            running, deadline = True, inf
            while running and time.monotonic() < deadline:
                time.sleep(0.2)
                running = process.poll() is None
                log.write(redact(output.read()))
                for event in map(Event.model_validate_json, events.read().split("\n")[:-1]):
                    (faults.append if event.kind in ("refused", "crashed") else listener)(event)
                if faults:
                    deadline = min(deadline, time.monotonic() + _SECONDS_AFTER_FAULT)
        finally:
            _kill_tree(process)
            log.write(redact(output.read(to_end=True)))
    if process.returncode == 0:
        return
    message = redact(faults[0].text) if faults else log_path.read_text(encoding="utf-8")
    if faults and faults[0].kind == "refused":
        raise InputError(message)
    lines = message.strip().splitlines()
    # torch's own error for a full disk does not say so.
    full = [each for each in (plan.workspace.folder, scratch) if disk_usage(each).free < _FULL_BYTES]
    evidence = [f"No space left on device: {place}" for place in full] + (lines if faults else [])
    if explained := machine_error("\n".join(evidence)):
        raise explained
    cause = "\n".join([line for line in lines if not line.startswith("\tat ")][-8:])
    killed = process.returncode % 256 in (128 + SIGKILL, 256 - SIGKILL)
    if re.search(_LOST_RANK, cause) if faults else killed:
        cause = "It was killed, perhaps for lack of memory. Run the same command again to resume."
    raise StageError(f"{name} failed with status {process.returncode}:\n{cause}\nIts whole log is {log_path}")


def _kill_tree(process: subprocess.Popen[bytes]) -> None:
    """Kill the process and its descendants, so that no JVM or rank is left. Every stage survives a kill."""
    if process.poll() is None:
        first = psutil.Process(process.pid)
        for member in [*first.children(recursive=True), first]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()
