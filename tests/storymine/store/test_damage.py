"""Tables whose files were deleted or cut short."""

import os
import shutil
from pathlib import Path

import pyarrow as pa
import pytest

from storymine.errors import DamageError
from storymine.schemas import CAPTIONS
from storymine.store.lineage import Record
from storymine.store.tables import Part, Tables

A, B = Part(CAPTIONS, "a"), Part(CAPTIONS, "b")
HARMS = {
    "deleted": Path.unlink,
    "emptied": lambda path: os.truncate(path, 0),
    "halved": lambda path: os.truncate(path, path.stat().st_size // 2),
    "cut after a line": lambda path: path.write_bytes(path.read_bytes()[:-1].rpartition(b"\n")[0] + b"\n"),
}


def write(tables, part, text):
    rows = pa.Table.from_pylist([{"dataset": part.dataset, "photo_id": "1", "text": text}], CAPTIONS.schema)
    tables.write(part, rows, Record(digest=text))


def texts(tables, part):
    return tables.read(part)["text"].to_pylist()


@pytest.fixture
def tables(tmp_path):
    tables = Tables(str(tmp_path))
    write(tables, A, "first")
    write(tables, B, "other")
    return tables


@pytest.mark.parametrize("harm", ["deleted", "emptied", "halved"])
def test_a_lost_data_file_costs_only_its_part_until_that_is_written_again(tables, tmp_path, harm):
    (file,) = tmp_path.glob("captions/dataset=a/*.parquet")
    HARMS[harm](file)
    assert tables.record(A) is None
    with pytest.raises(DamageError, match=f"{file.name} is missing or cut short.*storymine run"):
        tables.read(A)
    assert texts(tables, B) == ["other"]
    write(tables, A, "again")
    assert sorted(texts(tables, Part(CAPTIONS))) == ["again", "other"]
    assert tables.record(B).digest == "other"


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("version", [0, 1, 2])
def test_a_broken_commit_is_never_read_as_fewer_rows(tables, tmp_path, version, harm):
    write(tables, B, "newer")
    HARMS[harm](tmp_path / f"captions/_delta_log/{version:020}.json")
    assert tables.record(A) is None
    with pytest.raises(DamageError, match="its log"):
        tables.read(A)
    write(tables, A, "again")
    assert texts(tables, Part(CAPTIONS)) == ["again"]
    assert tables.record(B) is None
    assert list(tmp_path.glob("captions/dataset=b/*.parquet"))


@pytest.mark.parametrize("harm", ["deleted", "halved"])
def test_a_broken_checkpoint_of_the_log_costs_no_row(tables, tmp_path, harm):
    tables.open(A).create_checkpoint()
    HARMS[harm](next(tmp_path.glob("captions/_delta_log/*.checkpoint.parquet")))
    assert tables.damage(A)
    tables.repair(A)
    assert (texts(tables, A), tables.record(A).digest) == (["first"], "first")


def test_a_data_file_that_was_overwritten_with_zeros_is_named_with_the_cure(tables, tmp_path):
    (file,) = tmp_path.glob("captions/dataset=a/*.parquet")
    file.write_bytes(bytes(file.stat().st_size))
    with pytest.raises(DamageError, match="Delete its folder"):
        tables.read(A)


def test_files_behind_symbolic_links_are_not_lost(tables, tmp_path):
    shutil.copytree(tmp_path / "captions", tmp_path / "linked/captions", copy_function=os.symlink)
    assert texts(Tables(str(tmp_path / "linked")), A) == ["first"]
