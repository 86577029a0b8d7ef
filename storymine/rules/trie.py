"""A prefix tree of antecedents, in flat arrays."""

from typing import NamedTuple

import numpy as np

from storymine.store.arrays.ragged import Ragged


class Trie(NamedTuple):
    """Node 0 is the root. Nodes are numbered by depth, then in the lexicographic order of their paths."""

    first_child: np.ndarray
    """[nodes + 1]. The children of node n are `range(first_child[n], first_child[n + 1])`."""
    label: np.ndarray
    """[nodes]. The item on the edge into each node, ascending among siblings."""


def build_trie(paths: Ragged) -> tuple[Trie, np.ndarray]:
    """The trie of rows of non-negative items, and the node at which each row ends."""
    starts, lengths = paths.offsets[:-1], np.diff(paths.offsets)
    ends = np.zeros(len(lengths), np.int64)
    levels, nodes = [np.array([-1 << 32])], 1
    for depth in range(lengths.max(initial=0)):
        rows = np.flatnonzero(lengths > depth)
        level, place = np.unique(ends[rows] << 32 | paths.values[starts[rows] + depth], return_inverse=True)
        ends[rows] = nodes + place
        levels.append(level)
        nodes += len(level)
    edges = np.concatenate(levels)
    return Trie(np.searchsorted(edges >> 32, np.arange(nodes + 1)), edges.astype(np.int32)), ends
