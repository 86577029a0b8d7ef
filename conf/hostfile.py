"""Reading DeepSpeed's hostfile. Given a missing one, its launcher would silently train on this machine."""

import re
from pathlib import Path

from storymine.conf import SettingsError


def read_hostfile(name: str) -> dict[str, int]:
    """The number of ranks for each host."""
    path, hosts = Path(name).expanduser().resolve(), {}
    try:
        lines = path.read_text(encoding="utf-8").splitlines()
    except (OSError, ValueError) as error:
        raise SettingsError(
            f"deepspeed.hostfile cannot be read: {error}. Correct it, or unset it to train on this machine."
        ) from None
    for number, line in enumerate(lines, 1):
        if entry := line.partition("#")[0].strip():
            found = re.fullmatch(r"(\w\S*)\s+slots=([1-9]\d*)(\s+max.slots=\d+)?", entry)
            if not found or found[1] in hosts:
                raise SettingsError(f"{path}, line {number}, must be `HOST slots=N`, with each host once.")
            hosts[found[1]] = int(found[2])
    if not hosts:
        raise SettingsError(f"{path} names no host. Give it a line `HOST slots=N` for each machine.")
    return hosts
