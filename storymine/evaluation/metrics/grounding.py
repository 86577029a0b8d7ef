"""Grounding: the share of a story's noun phrases that an image-text model sees in any of its photos."""

import numpy as np

from storymine.evaluation.metrics.embeddings import Embeddings
from storymine.evaluation.metrics.noun_phrases import noun_phrases
from storymine.evaluation.metrics.texts import Floats, ScoredTexts

# SigLIP 2's log-odds are above about −4 for what a photo plainly shows, and about −13 for what it lacks.
_LEAST_LOG_ODDS = -7.0


def statistics(texts: ScoredTexts) -> Floats:
    """Return [items, 2]: the story's share, and 1 if it has photos. A story that names nothing scores 0."""
    photos = texts.required_albums("Grounding").photos
    measured = [number for number, key in enumerate(texts.ids) if key in photos]
    rows = np.zeros((len(texts.ids), 2))
    rows[measured, 1] = 1
    for number, phrases in zip(measured, noun_phrases([texts.stories[x] for x in measured]), strict=True):
        if phrases:
            captions = [f"a photo of {phrase}." for phrase in phrases]
            log_odds = texts.shared(Embeddings).log_odds(photos[texts.ids[number]], captions)
            rows[number, 0] = (log_odds.max(axis=0) > _LEAST_LOG_ODDS).mean()
    return rows


def scores(sums: Floats, items: Floats) -> dict[str, Floats]:
    return {"grounding": sums[:, 0] / np.maximum(sums[:, 1], 1)}
