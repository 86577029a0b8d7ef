"""Running the installed commands, as a user would."""

import json
import subprocess
import sys
from pathlib import Path


def run(program, *arguments, status=0, **options):
    command = [Path(sys.executable).with_name(program), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == status, done.stdout[-3000:] + done.stderr[-5000:]
    return done


def storymine_json(*arguments):
    return json.loads(run("storymine", *arguments, "--json").stdout)
