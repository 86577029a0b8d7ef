from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storymine.errors import InputError
from storymine.store.arrays.ragged import Ragged
from storymine.trainer.data.spool import Spool, keys_of, remove_spool


@settings(max_examples=30)
@given(st.dictionaries(st.text(max_size=4), st.lists(st.integers(0, 99), max_size=3)), st.integers(1, 4))
def test_rows_come_back_by_name_as_from_a_dictionary(rows, step):
    names = list(rows)

    def fill(spool):
        chunks = [names[start : start + step] for start in range(0, len(names), step)]
        for chunk in chunks:
            spool.append("rows", Ragged.stacked([np.array(rows[name], np.int32) for name in chunk]))
        spool.index("rows", list(map(keys_of, chunks)))

    asked = ["not there", *sorted(names), *names[:1]]
    with TemporaryDirectory() as folder:
        spool = Spool.within(Path(folder), fill)
        found = spool.lists("rows").take(spool.find("rows", keys_of(asked)))
    assert found.to_arrow().to_pylist() == [rows.get(name, []) for name in asked]


def test_a_spool_is_filled_once_and_a_failed_one_leaves_nothing(tmp_path):
    def fill(widths):
        return lambda spool: [spool.append("vectors", Ragged.stacked([np.ones((1, n))])) for n in widths]

    with pytest.raises(InputError, match=r"vectors differ in width \(2 and 3\)"):
        Spool.within(tmp_path, fill([2, 3]))
    assert not list(tmp_path.glob("spool*"))
    Spool.within(tmp_path, fill([2, 2]))
    assert Spool.within(tmp_path, fill([5])).lists("vectors").values.shape == (2, 2)
    remove_spool(tmp_path)
    assert not list(tmp_path.glob("spool*"))
