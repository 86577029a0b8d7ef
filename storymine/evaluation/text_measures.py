"""The measures of a line-up that use no reference story: diversity and relevance."""

from pathlib import Path

from storymine.errors import InputError
from storymine.evaluation.lineup import Lineup
from storymine.evaluation.metrics.diversity import Diversity, measure_diversity
from storymine.evaluation.metrics.relevance import Relevance, measure_relevance


def diversity_of(lineup: Lineup) -> dict[str, Diversity]:
    training = [sentence for story in lineup.references.training() for sentence in story.sentences]
    return measure_diversity(lineup.systems, lineup.humans, training or None)


def relevance_of(lineup: Lineup, glove: Path | None = None) -> Relevance:
    if not any(item.photo_ids for item in lineup.items.values()):
        raise InputError(
            f"Relevance needs each story's photos, which {lineup.references.origin} does not name. "
            "Give an official VIST story-in-sequence file as --references."
        )
    by_photo: dict[str, list[str]] = {}
    for photo, text in lineup.references.captions():
        by_photo.setdefault(photo, []).append(text)
    if not by_photo:
        raise InputError(
            f"Relevance needs captions, and none were found for {lineup.references.origin}. "
            "Give --captions FILE."
        )
    # In a caption data set the human story is itself a caption, and must not be matched with itself.
    captions = [
        [[text for text in by_photo.get(photo, ()) if text != item.references[0]] for photo in item.photo_ids]
        for item in lineup.items.values()
    ]
    return measure_relevance(lineup.systems, lineup.humans, captions, glove)
