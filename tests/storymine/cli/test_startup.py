"""Quick commands stay quick by leaving out the libraries that are slow to import."""

import pytest

from tests.commands import run
from tests.demo import DEMO

_LISTING = """
import atexit, sys
from storymine.cli import main
atexit.register(lambda: print(*sys.modules))
main()
"""


def loaded_by(*arguments):
    return set(run("python", "-c", _LISTING, *arguments).stdout.splitlines()[-1].split())


@pytest.mark.parametrize("command", [["status"], ["run", *DEMO]])
def test_a_command_with_nothing_to_do_imports_no_large_library(demo, command):
    loaded = loaded_by(*command, "--workspace", demo[0])
    assert "deltalake" in loaded
    assert not loaded & {"mlflow", "numba", "pandas", "pyspark", "torch"}


def test_tell_finds_a_registered_model_without_mlflow(demo):
    photo = next(demo[0].glob("sample/photos/*.jpg"))
    assert not loaded_by("tell", photo, "--model", "latest", "--workspace", demo[0]) & {"mlflow", "pyspark"}


def test_arrow_still_converts_to_pandas_after_being_spared_it():
    program = """
import sys, pyarrow as pa
from storymine.hardware.startup import spare_arrow_pandas
spare_arrow_pandas()
table = pa.table({"a": [1, 2]})
print("pandas" in sys.modules, table.to_pandas().a.sum())
"""
    assert run("python", "-c", program).stdout.split() == ["False", "3"]
