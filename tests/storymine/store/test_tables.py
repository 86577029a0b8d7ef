from dataclasses import replace

import pyarrow as pa
import pytest

from storymine.errors import InputError
from storymine.schemas import CAPTIONS
from storymine.store.lineage import Record
from storymine.store.tables import Part, Tables
from storymine.store.workspace import Workspace


def write(tables, dataset, *texts):
    rows = [{"dataset": dataset, "photo_id": "1", "text": text} for text in texts]
    tables.write(
        Part(CAPTIONS, dataset), pa.Table.from_pylist(rows, CAPTIONS.schema), Record(digest="+".join(texts))
    )


@pytest.fixture
def tables(tmp_path):
    tables = Tables(str(tmp_path / "my tablés"))
    write(tables, "a", "old")
    write(tables, "b", "other")
    return tables


def test_replacing_one_data_set_keeps_the_others_rows_and_record(tables):
    write(tables, "a", "new", "newer")
    assert sorted(tables.read(Part(CAPTIONS))["text"].to_pylist()) == ["new", "newer", "other"]
    assert tables.record(Part(CAPTIONS, "b")).digest == "other"


def test_a_snapshot_can_be_read_after_its_rows_were_replaced_and_the_table_vacuumed(tables):
    seen = tables.snapshot(Part(CAPTIONS, "a"))
    write(tables, "a", "new")
    tables.open(Part(CAPTIONS)).vacuum(dry_run=False)
    assert tables.read(Part(CAPTIONS, "a"), version=seen.version)["text"].to_pylist() == ["old"]


def test_a_users_own_commit_does_not_hide_the_lineage(tables):
    tables.open(Part(CAPTIONS)).alter.set_table_description("mine")
    assert tables.snapshot(Part(CAPTIONS, "a")).digest == "old"


def test_a_table_in_a_newer_format_is_refused(tmp_path):
    tables = Tables(str(tmp_path))
    tables.create(Part(replace(CAPTIONS, version=CAPTIONS.version + 1)))
    with pytest.raises(InputError, match="Upgrade storymine"):
        tables.read(Part(CAPTIONS))


def test_a_workspace_in_a_newer_format_is_refused(tmp_path):
    (tmp_path / "workspace.json").write_text('{"format_version": 99}')
    with pytest.raises(InputError, match="Upgrade storymine"):
        Workspace(tmp_path).state()


def test_a_second_writer_is_refused(tmp_path):
    with Workspace(tmp_path).locked(), pytest.raises(InputError, match="Another storymine command"):  # noqa: SIM117
        with Workspace(tmp_path).locked():
            pass
