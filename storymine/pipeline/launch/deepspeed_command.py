"""How the `deepspeed` launcher is called, on this machine or on those of a hostfile."""

import json
import os
import re
import shlex
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from shutil import which
from tempfile import TemporaryDirectory

from storymine.conf.hostfile import read_hostfile
from storymine.conf.settings import DeepSpeed
from storymine.errors import InputError
from storymine.hardware.device import VISIBLE_GPUS, gpu_variables, usable_gpus
from storymine.pipeline.launch.events import LAUNCH_FILE

# The environment variables that remote ranks inherit. All others describe only this machine.
_FORWARDED = re.compile(
    "STORYMINE_|MLFLOW|DATABRICKS_|AWS_|AZURE_|GOOGLE_|HF_|HUGGING|TRANSFORMERS_|JAVA_|PYTHON|TORCH|DS_|"
    "DEEPSPEED_|CUDA_(VISIBLE_DEVICES|DEVICE_ORDER)|NCCL|GLOO_|UCX|MV2|G?OMP_|MKL_|OPENBLAS_|MALLOC_|"
    "XDG_CACHE_HOME|SSL_CERT_|REQUESTS_CA_BUNDLE|(?i:(https?|no)_proxy)"
)
# The variables that DeepSpeed would copy into pdsh's command line and its log. PYTHONPATH is left out of this
# list, because DeepSpeed needs it to start.
_EXPORTED_BY_DEEPSPEED = re.compile("MLFLOW|PYTHON(?!PATH$)|NCCL|UCX|MV2")


def remote_hosts(settings: DeepSpeed) -> list[str]:
    """Return the hostfile's machines. The list is empty without a hostfile, or if it names only this one."""
    hosts = list(read_hostfile(settings.hostfile)) if settings.hostfile else []
    if not hosts or hosts in (["localhost"], ["127.0.0.1"], [socket.gethostname()]):
        return []
    if not (which("pdsh") and which("ssh")):
        raise InputError("deepspeed.hostfile needs pdsh and ssh. Install them: `apt install pdsh ssh`.")
    if shlex.quote(sys.executable) != sys.executable:
        raise InputError(
            f"DeepSpeed cannot start {sys.executable} on other machines, as it does not quote the path. "
            "Install storymine in a folder without spaces or special characters."
        )
    if len(hosts) > 1 and re.search("GPU-|MIG-", os.environ.get(VISIBLE_GPUS, "")):
        raise InputError(
            f"{VISIBLE_GPUS} holds for every machine of the hostfile, and a UUID names a GPU of only one. "
            "Give indices, or unset it."
        )
    return hosts


def local_arguments(settings: DeepSpeed, script: Sequence[str]) -> list[str]:
    # On one machine nothing listens on this port, but it names the shared memory, so it must differ by run.
    options = ["--master_addr", "127.0.0.1", "--master_port", str(20000 + os.getpid() % 40000)]
    ranks = settings.ranks or (sum(read_hostfile(settings.hostfile).values()) if settings.hostfile else None)
    chosen = {name: os.environ[name] for name in (VISIBLE_GPUS, "DS_ACCELERATOR") if name in os.environ}
    chosen |= gpu_variables()
    if chosen.get(VISIBLE_GPUS) and not ranks:
        # Without a count the launcher parses the variable, and fails on UUIDs and on indices past its count.
        ranks = 1 if chosen.get("DS_ACCELERATOR") == "cpu" else max(1, len(usable_gpus()))
    if ranks:
        options += ["--num_accelerators", str(ranks)]
    if VISIBLE_GPUS not in chosen:
        return [*options, *script]
    # The launcher sets the variable to 0, 1, … for its ranks, so `env` sets it back.
    assignments = [f"{name}={value}" for name, value in chosen.items()]
    return [*options, "--no_python", "--no_local_rank", "env", *assignments, sys.executable, "-u", *script]


@contextmanager
def shared_folder(workspace: Path, hosts: Sequence[str]) -> Iterator[Path]:
    """Yield a private folder for one launch, after checking over ssh that every host can write to it."""
    with TemporaryDirectory(prefix=".launch-", dir=workspace, ignore_cleanup_errors=True) as folder:
        for host in hosts:
            # Without this check, the other machines' ranks would wait for this host's until they time out.
            test = f"test -w {shlex.quote(folder)} -a -x {shlex.quote(sys.executable)}"
            command = ["ssh", "-o", "PasswordAuthentication=no", host, test]
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
            if done.returncode:
                raise InputError(
                    f"{host} of the hostfile must accept ssh without a password, and have {workspace} "
                    f"and {sys.executable} at the same paths. {done.stderr.strip()}"
                )
        yield Path(folder)


def remote_arguments(
    settings: DeepSpeed, script: Sequence[str], environment: Mapping[str, str], folder: Path
) -> list[str]:
    """Return the launcher's arguments. Ranks read theirs, and any secrets, from a file in `folder`."""
    forwarded = {name: value for name, value in environment.items() if _FORWARDED.match(name)}
    path = folder / LAUNCH_FILE
    path.touch(0o600)
    variables = forwarded | _deepspeed_env()
    path.write_text(json.dumps({"folder": str(Path.cwd()), "script": script, "variables": variables}))
    options = ["--hostfile", str(Path(str(settings.hostfile)).expanduser().resolve()), "--force_multi"]
    if settings.ranks:
        options += ["--num_accelerators", str(settings.ranks)]
    return [*options, *map(_remote_word, [str(files("storymine.trainer") / "remote_rank.py"), str(path)])]


def remote_launcher_environment(environment: Mapping[str, str]) -> dict[str, str]:
    kept = {name: value for name, value in environment.items() if not _EXPORTED_BY_DEEPSPEED.match(name)}
    return kept | {"DS_ENV_FILE": os.devnull, "PYTHONSAFEPATH": "1"}


def _deepspeed_env() -> dict[str, str]:
    """The variables of the user's `.deepspeed_env` files, which DeepSpeed would put on the command line."""
    paths = (folder / os.environ.get("DS_ENV_FILE", ".deepspeed_env") for folder in (Path.home(), Path()))
    lines = (line for path in paths if path.is_file() for line in path.read_text().splitlines())
    pairs = (line.split("=", 1) for line in lines if "=" in line)
    return {name.strip(): os.path.expandvars(value.strip()) for name, value in pairs}


def _remote_word(text: str) -> str:
    """Quote a word for the remote shell. DeepSpeed requotes a word with a space, and pdsh expands `%`."""
    if re.fullmatch(r"[\w./-]+", text):
        return text
    return "$'" + re.sub(r"[ %'\\\n]", lambda found: f"\\x{ord(found[0]):02x}", text) + "'"
