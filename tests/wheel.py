"""The project's wheel, built from the checkout."""

import shutil
import subprocess
from pathlib import Path

from tests.commands import run

ROOT = Path(__file__).parents[1]


def build_wheel(folder):
    """Build it from a copy, since setuptools would also pack what an earlier build left in `build/`."""
    listed = subprocess.check_output(
        ["git", "ls-files", "-co", "--exclude-standard", "-z"], cwd=ROOT, text=True
    )
    for name in listed.split("\0"):
        if not name.startswith("tests/") and (ROOT / name).is_file():
            (folder / "source" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / "source" / name)
    run("uv", "build", "--wheel", "--out-dir", folder, folder / "source")
    shutil.rmtree(folder / "source")
    return next(folder.glob("storymine-*.whl"))
