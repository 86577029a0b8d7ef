"""Matrices as list columns. Delta has no fixed-size list, so a row's width is not in the schema."""

import numpy as np
import pyarrow as pa


def to_matrix(column: pa.Array) -> np.ndarray:
    """[rows, width] from a non-empty column whose lists are equally long."""
    return column.flatten().to_numpy().reshape(len(column), -1)


def from_matrix(matrix: np.ndarray) -> pa.Array:
    rows, width = matrix.shape
    return pa.ListArray.from_arrays(np.arange(rows + 1, dtype=np.int32) * width, matrix.reshape(-1))
