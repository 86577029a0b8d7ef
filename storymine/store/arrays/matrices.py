"""Matrices as list columns. Delta has no fixed-size list, so a row's width is not in the schema."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

Columns = Mapping[str, pa.Array]
"""Arrow arrays of equal length, by name."""


def to_matrix(column: pa.Array) -> np.ndarray:
    """Return the matrix [rows, width] of a non-empty column whose lists are equally long."""
    return column.flatten().to_numpy().reshape(len(column), -1)


def from_matrix(matrix: np.ndarray) -> pa.Array:
    rows, width = matrix.shape
    return pa.ListArray.from_arrays(np.arange(rows + 1, dtype=np.int32) * width, matrix.reshape(-1))


def from_matrices(matrices: Sequence[np.ndarray]) -> pa.Array:
    """A column with one matrix in each row. The matrices have one width, and any number of rows."""
    offsets = np.cumsum([0, *map(len, matrices)], dtype=np.int32)
    return pa.ListArray.from_arrays(offsets, from_matrix(np.concatenate(matrices)))
