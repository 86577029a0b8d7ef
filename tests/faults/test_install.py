"""Installs outside the checkout, in a folder with spaces, beside a user's files that have our names."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.wheel import ROOT, build_wheel

pytestmark = pytest.mark.faults
UV = Path(sys.executable).with_name("uv")


def call(folder, *command, status=0):
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    variables["TORCH_EXTENSIONS_DIR"] = str(folder / "compiled here")
    ended = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, timeout=1800)
    assert ended.returncode == status, ended.stderr[-5000:]
    return ended


def install(folder, requirement):
    call(folder, UV, "venv", "--python", sys.executable, "my env")
    constraints = (ROOT / "constraints.txt").as_uri()
    options = ["--python", "my env/bin/python", "--compile-bytecode", "--constraint", constraints]
    call(folder, UV, "pip", "install", *options, requirement)
    return folder / "my env" / "bin" / "storymine"


def test_a_wheel_trains_a_model_that_a_plain_install_from_git_tells_with(source, stories_file, tmp_path):
    for folder in (full := tmp_path / "all of it", plain := tmp_path / "plain"):
        folder.mkdir()
    storymine = install(full, f"storymine[all] @ {build_wheel(full).as_uri()}")
    for name in ("conf", "schemas", "trainer"):
        (full / f"{name}.py").write_text("raise ImportError('this is the file of a user')")
    call(full, storymine, "doctor", "--fix")
    call(full, storymine, "run", "--data", source, "--config", "demo", "--set", "training.epochs=2")
    photo = min(stories_file.parent.glob("sample/photos/*"))
    told = json.loads(call(full, storymine, "tell", photo, "--json", "--html", "why.html").stdout)
    call(full, storymine, "export", "1", plain / "model")

    storymine = install(plain, f"git+{ROOT.as_uri()}")
    assert not list(plain.glob("my env/lib/*/site-packages/pyspark"))
    assert call(plain, storymine, "tell", photo, "--model", "model").stdout.strip() == told["story"]
    assert "storymine[all]" in call(plain, storymine, "run", status=2).stderr
