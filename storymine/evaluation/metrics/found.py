"""Found: the share of stories whose embedding is nearest to their own album's human stories.

An album is the mean of its human stories' embeddings, and nearness is the cosine.
"""

from collections.abc import Sequence

import numpy as np

from storymine.evaluation.metrics.embeddings import Embeddings
from storymine.evaluation.metrics.texts import Floats, ScoredTexts
from storymine.text.prose import as_prose


def statistics(texts: ScoredTexts) -> Floats:
    """Return 1 for each story that finds its album, else 0. A tie or an empty story finds none."""
    albums = texts.required_albums("Found")

    def embed(stories: Sequence[str]) -> np.ndarray:
        return texts.shared(Embeddings).of_stories([as_prose(story) for story in stories], albums.encoder)

    humans = embed([story for stories in albums.stories.values() for story in stories])
    starts = np.cumsum([0, *map(len, albums.stories.values())])[:-1]
    centres = np.add.reduceat(humans, starts)
    centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    numbers = {album: number for number, album in enumerate(albums.stories)}
    found = []
    for key, story, vector in zip(texts.ids, texts.stories, embed(texts.stories), strict=True):
        cosines = centres @ vector
        found.append(bool(story) and (cosines >= cosines[numbers[albums.of_item[key]]]).sum() == 1)
    return np.array(found, dtype=np.float64)


def scores(sums: Floats, items: Floats) -> dict[str, Floats]:
    return {"found": sums / items}
