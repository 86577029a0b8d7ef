"""Any name of a workspace's folder either works, or is refused before anything is written."""

import shutil
import string
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pyspark.sql import functions as F

from storymine.errors import InputError
from storymine.schemas import CAPTIONS
from storymine.store.lineage import Record
from storymine.store.registry import Registry, model_folder
from storymine.store.tables import Part
from storymine.store.workspace import Workspace
from tests.commands import run

PART = Part(CAPTIONS, "a")
REFUSED = [*"[]|?#\\\t\n\x7f\udcff", "%41"]
ODD = "".join(c for c in string.punctuation if c not in "/[]|?#\\") + " é日😀\u2028"
NAMES = st.lists(
    st.sampled_from([*ODD, *REFUSED, "a"]) | st.characters(codec="utf-8", exclude_characters="/\0"),
    min_size=1,
    max_size=5,
).map(lambda pieces: "w" + "".join(pieces))


def write(tables, text):
    rows = pa.Table.from_pylist([{"dataset": "a", "photo_id": "1", "text": text}], CAPTIONS.schema)
    tables.write(PART, rows, Record(digest=text))


@pytest.fixture(scope="module")
def empty_store(tmp_path_factory):
    """MLflow takes seconds to make a database. This one is made in a folder with every odd character."""
    workspace = Workspace(tmp_path_factory.mktemp("store") / ODD)
    assert Registry(workspace).client.search_runs(["0"]) == []
    return workspace.folder / "mlflow"


@settings(max_examples=10)
@given(NAMES)
@example(ODD)
@example("ends in a space ")
@example("100%")
def test_a_folder_works_for_tables_and_models_or_is_refused_untouched(empty_store, name):
    with TemporaryDirectory() as parent, TemporaryDirectory() as model:
        workspace = Workspace(Path(parent, name))
        try:
            with workspace.claimed():
                pass
        except InputError as error:
            assert "\n" not in str(error) and not list(Path(parent).iterdir())
            assert name != ODD
            return
        write(workspace.tables, "old")
        write(workspace.tables, "new")
        assert workspace.tables.read(PART)["text"].to_pylist() == ["new"]
        assert workspace.tables.record(PART).digest == "new"
        shutil.copytree(empty_store, workspace.folder / "mlflow")
        Path(model, "part.json").write_text("{}")
        uri = Registry(workspace).new_run("a", {}).register_folder(Path(model), "part", {})
        with model_folder(workspace, uri) as folder:
            assert (folder / "part.json").read_text() == "{}"
        assert list(Path(parent).iterdir()) == [workspace.folder]
        assert list(workspace.folder.rglob("part.json"))


@pytest.mark.parametrize("piece", REFUSED)
def test_a_character_that_a_library_cannot_use_is_refused(tmp_path, piece):
    with pytest.raises(InputError, match="Rename the folder"), Workspace(tmp_path / piece / "w").locked():
        pass
    assert list(tmp_path.iterdir()) == []


def test_spark_and_deltalake_share_a_table_in_a_folder_with_every_odd_character(spark, tmp_path):
    tables = Workspace(tmp_path / ODD).tables
    write(tables, "old")
    rows = spark.read.format("delta").option("versionAsOf", 1).load(tables.uri(PART))
    rows.withColumn("text", F.upper("text")).write.format("delta").mode("append").save(tables.uri(PART))
    assert sorted(tables.read(PART)["text"].to_pylist()) == ["OLD", "old"]
    assert tables.record(PART).digest == "old"
    assert [path.name for path in tmp_path.iterdir()] == [ODD]


def test_ingest_refuses_a_workspace_with_brackets_in_one_line(tmp_path):
    done = run("storymine", "ingest", "sample", "--workspace", tmp_path / "run [v2]", status=2)
    assert len(done.stderr.splitlines()) == 1 and "'['" in done.stderr
    assert list(tmp_path.iterdir()) == []
