import os
import pickle

import numpy as np
import pytest

from storymine.errors import InputError
from storymine.readers.graphs.pickles import read_pickle

ARRAYS = [
    np.arange(6, dtype="f4").reshape(2, 3),
    np.asfortranarray(np.arange(200, 206, dtype=">i8").reshape(2, 3)),
    np.zeros((0, 2), "i4"),
]


class Call:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


def reread(folder, contents):
    (folder / "a.pkl").write_bytes(contents)
    return read_pickle(folder / "a.pkl")


@pytest.mark.parametrize("protocol", range(6))
def test_arrays_and_scalars_come_back_from_every_protocol(tmp_path, protocol):
    arrays, scalar = reread(tmp_path, pickle.dumps([ARRAYS, np.float32(0.5)], protocol))
    assert scalar == 0.5
    for ours, theirs in zip(arrays, ARRAYS, strict=True):
        assert np.asarray(ours).shape == theirs.shape
        assert np.asarray(ours).tolist() == theirs.tolist()


@pytest.mark.parametrize("dill", [b"dill._dill", b"dill.dill"])
def test_arrays_come_back_as_dill_and_numpy_1_wrote_them(tmp_path, dill):
    contents = pickle.dumps(Call(print, *ARRAYS[0].__reduce__(), None), 3)
    contents = contents.replace(b"builtins\nprint", dill + b"\n_create_array").replace(b"._core", b".core")
    assert np.asarray(reread(tmp_path, contents)).tolist() == [[0, 1, 2], [3, 4, 5]]


def test_a_pickle_that_names_another_callable_is_refused_and_has_no_effect(tmp_path):
    with pytest.raises(InputError, match="mkdir, which could run code"):
        reread(tmp_path, pickle.dumps([ARRAYS, Call(os.mkdir, str(tmp_path / "made"))]))
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (pickle.dumps(np.array([{}])), "array of type 'O8'"),
        (pickle.dumps(ARRAYS)[:-20], "truncated"),
        (b"", "Cannot read"),
    ],
    ids=["objects", "truncated", "empty"],
)
def test_object_arrays_and_damaged_pickles_are_refused(tmp_path, contents, message):
    with pytest.raises(InputError, match=message):
        reread(tmp_path, contents)
