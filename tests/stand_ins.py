"""Stand-ins for what a test machine lacks: other machines, and a GPU's management library."""

import json
import os
import subprocess
import sys
from pathlib import Path

_SSH = """#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift 2; done
[ "$1" = unreachable ] && { echo "ssh: Could not resolve hostname $1" >&2; exit 255; }
shift
[ "$*" = "hostname -I" ] && { echo 127.0.0.1; exit; }
exec env -i PATH=/usr/bin:/bin sh -c "$*"
"""
# As over ssh, the command gets a bare environment, is no descendant of pdsh, and gets none of its signals.
_PDSH = """
import json, os, subprocess, sys
from pathlib import Path

Path(__file__).with_name("pdsh.json").write_text(json.dumps(sys.argv))
hosts, *words = sys.argv[sys.argv.index("-w") + 1 :]
statuses, sink = os.pipe()
for number, _ in enumerate(hosts.split(",")):
    command = " ".join(words).replace("%n", str(number))
    subprocess.run(
        ["setsid", "--fork", "bash", "-c", f"({command}); echo $? >&{sink}"],
        env={"PATH": "/usr/bin:/bin", "HOME": str(Path.home())},
        pass_fds=[sink],
    )
os.close(sink)
sys.exit(max(map(int, os.fdopen(statuses))))
"""
_NVML = """
extern "C" int nvmlInit() { return 0; }
extern "C" int nvmlDeviceGetCount_v2(unsigned *count) { *count = 2; return 0; }
"""


def other_machines(folder):
    """Variables under which each host of a hostfile, but `unreachable`, is a shell on this machine."""
    for name, text in {"ssh": _SSH, "pdsh": f"#!/usr/bin/env python3\n{_PDSH}"}.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    path = os.pathsep.join([str(folder), str(Path(sys.executable).parent), os.environ["PATH"]])
    return {"PATH": path, "GLOO_SOCKET_IFNAME": "lo"}


def pdsh_command(folder):
    return " ".join(json.loads((folder / "pdsh.json").read_text()))


def unusable_gpus(folder):
    """Variables under which torch counts two GPUs and can run nothing on them, as with an old driver."""
    command = ["g++", "-shared", "-fPIC", "-x", "c++", "-", "-o", folder / "libnvidia-ml.so.1"]
    subprocess.run(command, input=_NVML, text=True, check=True)
    (folder / "libcuda.so.1").symlink_to("libnvidia-ml.so.1")  # hides a real driver
    return {"LD_LIBRARY_PATH": str(folder)}
