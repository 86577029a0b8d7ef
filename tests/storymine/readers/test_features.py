import numpy as np
import pytest

from storymine.errors import InputError
from storymine.readers.features import open_vectors

MATRIX = np.array([[1, 2, 3], [4, 5, 6]], dtype=np.float16)


@pytest.mark.parametrize(
    "arrays",
    [
        {"photo_ids": ["7", "8"], "features": MATRIX},
        {"ids": [7, 8], "vectors": np.asfortranarray(MATRIX)},
        {"7": MATRIX[0], "8": MATRIX[1]},
    ],
)
def test_each_layout_of_archive_gives_the_vector_asked_for(tmp_path, arrays):
    np.savez_compressed(tmp_path / "v.npz", **arrays)
    ((name, vector),) = open_vectors(tmp_path / "v.npz").read(["8"])
    assert (name, vector.tolist()) == ("8", [4, 5, 6])


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"photo_ids": np.array(["7", "8"], dtype=object), "features": MATRIX}, "dtype=str"),
        ({"photo_ids": ["7"], "features": MATRIX}, "one row of numbers for each id"),
        ({"photo_ids": ["7", "7"], "features": MATRIX}, "two vectors"),
        ({"features": MATRIX}, "photo_ids and features"),
    ],
)
def test_an_unusable_archive_is_refused_with_the_cure(tmp_path, arrays, message):
    np.savez(tmp_path / "v.npz", **arrays)
    with pytest.raises(InputError, match=message):
        list(open_vectors(tmp_path / "v.npz").read(["7"]))
