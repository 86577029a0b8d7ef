"""A photo's image transaction."""

import numpy as np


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
