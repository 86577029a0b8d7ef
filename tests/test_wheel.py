"""The wheel, installed outside the checkout. It borrows the libraries of the tests' own environment."""

import json
import shutil
import subprocess
import sys
import sysconfig
import tarfile
from zipfile import ZipFile

import pytest

from storymine.readers.sample.albums import read_sample
from tests.commands import run
from tests.wheel import ROOT, build_wheel

pytestmark = pytest.mark.slow
SCRIPT = """
import json, sys
import conf, schemas, trainer
import storymine

story = storymine.Storyteller.load("1", workspace="workspace").tell(sys.argv[1:])
print(json.dumps([storymine.__file__, conf.OWNER, story.tokens]))
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build_wheel(tmp_path_factory.mktemp("wheel"))


def test_the_wheel_has_one_top_level_package_with_every_file_of_the_source(wheel):
    names = {name for name in ZipFile(wheel).namelist() if ".dist-info/" not in name}
    folders = ("conf", "schemas", "spark_jobs", "storymine", "trainer")
    source = [
        path for name in folders for path in (ROOT / name).rglob("*.*") if "__pycache__" not in path.parts
    ]
    assert names == {f"storymine/{str(path.relative_to(ROOT)).removeprefix('storymine/')}" for path in source}


def test_a_script_beside_its_own_conf_and_schemas_tells_a_story(wheel, tmp_path):
    run("uv", "venv", "--python", sys.executable, tmp_path / "env")
    run("uv", "pip", "install", "--no-deps", "--python", python := tmp_path / "env" / "bin" / "python", wheel)
    # Python reads no .pth file of a folder that is added in this way, so the editable install stays out.
    (next(tmp_path.glob("env/lib/*/site-packages")) / "libraries.pth").write_text(
        sysconfig.get_path("purelib")
    )
    with tarfile.open(ROOT / "tests" / "stored" / "formats-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    read_sample(tmp_path / "drawn")
    for name in ("conf", "schemas", "trainer"):
        (tmp_path / f"{name}.py").write_text("OWNER = 'the user'")
    (tmp_path / "script.py").write_text(SCRIPT)
    expected = json.loads((tmp_path / "expected.json").read_bytes())
    printed = subprocess.check_output([python, "script.py", *expected["photos"]], cwd=tmp_path)
    origin, owner, tokens = json.loads(printed)
    assert origin.startswith(str(tmp_path / "env")) and owner == "the user"
    assert tokens == expected["told"]["models:/storymine/1"]["tokens"]


def test_presets_and_spark_properties_load_from_the_wheel_that_spark_ships_as_a_zip(wheel, tmp_path):
    archive = shutil.copy(wheel, tmp_path / "storymine.zip")
    program = (
        "import storymine.conf.loading as c, storymine.conf.spark_properties as s;"
        "properties = s.spark_properties(c.load_settings('baseline').spark, 'local');"
        "print(c.__file__, properties['spark.ui.enabled'])"
    )
    printed = run("python", "-c", program, cwd=tmp_path, env={"PYTHONPATH": archive}).stdout
    assert printed == f"{archive}/storymine/conf/loading.py false\n"
