"""Start a rank on a machine of the hostfile, with the launching command's folder, script and environment.

These come in the JSON file that the last argument names, since any user can read a command line.
"""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path

if __name__ == "__main__":
    launch = json.loads(Path(sys.argv[-1]).read_bytes())
    with suppress(OSError):  # only the workspace has to be on every machine
        os.chdir(launch["folder"])
    os.environ.pop("PYTHONPATH", None)  # DeepSpeed has added the folder that it ran in
    command = [sys.executable, "-u", *launch["script"], *sys.argv[1:-1]]
    os.execve(sys.executable, command, os.environ | launch["variables"])
