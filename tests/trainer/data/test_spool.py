import os
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storymine.trainer.data.spool import remove_spool, spool

SCHEMA = pa.schema({"id": pa.string(), "values": pa.list_(pa.int32())})


def batch_of(rows):
    return pa.record_batch({"id": list(rows), "values": list(rows.values())}, SCHEMA)


@settings(max_examples=30)
@given(st.dictionaries(st.text(max_size=4), st.lists(st.integers(0, 99), max_size=3)), st.integers(1, 4))
def test_rows_come_back_by_name_as_from_a_dictionary(rows, step):
    def batches():
        for start in range(0, len(rows), step):
            yield from (batch_of({}), batch_of(rows).slice(start, step))

    asked = [*sorted(rows), *list(rows)[:1]]
    with TemporaryDirectory() as folder:
        table = spool(Path(folder), {"rows": batches})["rows"]
        missing, *found = places = table.find(pa.array(["not there", *asked]))
        assert missing == -1
        taken = table.take("values", places[1:]).to_pylist() if found else []
    assert taken == [rows[name] for name in asked]


def test_a_spool_is_filled_once_and_a_failed_one_leaves_nothing(tmp_path):
    def failing():
        yield batch_of({"a": [1]})
        raise OSError("the table is gone")

    with pytest.raises(OSError, match="the table is gone"):
        spool(tmp_path, {"rows": failing})
    assert not list(tmp_path.glob("spool*"))
    spool(tmp_path, {"rows": lambda: [batch_of({"a": [1]})]})
    assert spool(tmp_path, {"rows": failing})["rows"].table.to_pydict() == {"id": ["a"], "values": [[1]]}
    remove_spool(tmp_path)
    assert not list(tmp_path.glob("spool*"))


@pytest.mark.parametrize("harm", [os.unlink, *(lambda path, n=n: os.truncate(path, n) for n in (0, 300))])
def test_a_spool_that_lost_a_file_or_its_end_is_written_again(tmp_path, harm):
    spool(tmp_path, {"rows": lambda: [batch_of({"a": [1]})]})
    harm(next(tmp_path.glob("spool*/rows.arrow")))
    assert spool(tmp_path, {"rows": lambda: [batch_of({"b": [2]})]})["rows"].table["id"].to_pylist() == ["b"]
