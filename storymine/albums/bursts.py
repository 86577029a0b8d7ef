"""Bursts and near-duplicates: groups of photos that show the same frame."""

from collections.abc import Sequence

import numpy as np

from storymine.albums.previews import Preview, look_alike, standardised

_NEIGHBOURS, _NEAREST, _ROWS_AT_ONCE = 3, 3, 64
# A photo that is linked to a sharper one through others need be only roughly like it.
_SLACK = 0.15


def sharpest_alike(previews: Sequence[Preview]) -> list[int]:
    """For each photo, the place of the sharpest in its group, which may be its own.

    A photo is compared with those just before it, and with the few anywhere that have the nearest outline.
    """
    from scipy.cluster.hierarchy import DisjointSet  # slow to import, and listed photos never need it

    groups = DisjointSet(range(len(previews)))
    outlines = standardised(
        np.stack([x.layout.reshape(8, 4, 8, 4).mean((1, 3), np.float32).ravel() for x in previews])
    )
    for start in range(0, len(previews), _ROWS_AT_ONCE):
        for place, row in enumerate(outlines[start : start + _ROWS_AT_ONCE] @ outlines.T, start):
            nearest = np.argpartition(-row, min(_NEAREST, len(row) - 1))[: _NEAREST + 1].tolist()
            for other in (*range(max(0, place - _NEIGHBOURS), place), *nearest):
                if not groups.connected(place, other) and look_alike(previews[place], previews[other]):
                    groups.merge(place, other)
    best: dict[int, int] = {}
    for group in groups.subsets():
        # A slow pan links frames that have nothing in common, so a group may keep several.
        kept: list[int] = []
        for place in sorted(group, key=lambda place: (-previews[place].sharpness, place)):
            near = sorted(kept, key=lambda other: abs(other - place))[:_NEIGHBOURS]
            best[place] = next((x for x in near if look_alike(previews[place], previews[x], _SLACK)), place)
            kept += [place] * (best[place] == place)
    return [best[place] for place in range(len(previews))]
