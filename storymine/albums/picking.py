"""Choosing a few sharp and varied photos."""

from collections.abc import Sequence

import numpy as np

from storymine.albums.previews import Preview, standardised

_BLURRED = 0.5


def is_blurred(previews: Sequence[Preview]) -> np.ndarray:
    """Whether each photo is far less sharp than most of the others."""
    sharpness = np.array([each.sharpness for each in previews])
    return sharpness < _BLURRED * np.quantile(sharpness, 0.6)


def pick(previews: Sequence[Preview], count: int) -> list[int]:
    """The places of `count` photos, ascending. Each is the best of those unlike the ones picked before it.

    Photos are unlike in their colours, in their layout, and by being far apart in the chapter.
    """
    colours = np.stack([each.colours for each in previews]).astype(np.float32)
    layouts = standardised(np.stack([each.layout[::2, ::2].ravel() for each in previews]))
    sharpness, places = np.array([each.sharpness for each in previews]), np.arange(len(previews))
    is_poor = is_blurred(previews) | [each.is_blank for each in previews]
    merit, novelty = (
        np.minimum(sharpness / (np.median(sharpness) + 1e-6), 1.2) - 10 * is_poor,
        np.full(len(places), 3.0),
    )
    picked: list[int] = []
    for _ in range(min(count, len(previews))):
        picked.append(best := int((merit + novelty).argmax()))
        apart = np.minimum(1, np.abs(places - best) * count / len(places))
        novelty = np.minimum(
            novelty, apart + (1 - colours @ colours[best]) + (1 - layouts @ layouts[best]) / 2
        )
        merit[best] = -np.inf
    return sorted(picked)


def shares(sizes: Sequence[int], total: int) -> list[int]:
    """Spread `total` picks over chapters of some sizes: one each while they last, and more to the larger."""
    given = [0] * len(sizes)
    for _ in range(min(total, sum(sizes))):
        free = (place for place, size in enumerate(sizes) if given[place] < size)
        given[max(free, key=lambda x: (not given[x], sizes[x] ** 0.5 / (given[x] + 1)))] += 1
    return given
