"""A photo's image transaction."""

import numpy as np
import pyarrow as pa


def top_channels(vectors: np.ndarray, top_k: int) -> np.ndarray:
    """Each photo's `top_k` strongest channels (VSCMR, section 3.1.1).

    [photos, width] -> [photos, min(top_k, width)] of int32, ascending. Ties go to the lower channel.
    """
    width = vectors.shape[1]
    k = min(top_k, width)
    weakest = np.partition(vectors, width - k, axis=1)[:, width - k, None]
    above, tied = vectors > weakest, vectors == weakest
    places = k - above.sum(axis=1, keepdims=True)
    chosen = above | (tied & (tied.cumsum(axis=1, dtype=np.int32) <= places))
    return np.nonzero(chosen)[1].astype(np.int32).reshape(-1, k)


def top_seen_words(concepts: pa.Array, top_k: int) -> pa.Array:
    """The channels of each photo's `top_k` best seen words, ascending. A photo may have fewer, or none."""
    best = (sorted(rows, key=lambda row: -row["score"])[:top_k] for rows in concepts.to_pylist())
    return pa.array([sorted(row["antecedent"][0] for row in rows) for rows in best], pa.list_(pa.int32()))
