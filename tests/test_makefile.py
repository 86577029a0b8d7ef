import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "my checkout"
    folder.mkdir()
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, folder)
    return folder


def make_install_without_tools(checkout):
    command = [shutil.which("make"), "install"]
    return subprocess.run(command, cwd=checkout, env={"PATH": os.devnull}, capture_output=True, text=True)


def test_every_missing_prerequisite_is_named_before_anything_is_installed(checkout):
    done = make_install_without_tools(checkout)
    assert done.returncode != 0
    assert all(f"Missing: {name}" in done.stderr for name in ("Python 3.11", "Java 17", "g++"))
    assert not (checkout / ".venv").exists()


def test_a_finished_install_is_not_repeated(checkout):
    (checkout / ".venv").mkdir()
    (checkout / ".venv" / ".installed").touch()
    assert make_install_without_tools(checkout).returncode == 0
