"""Stories in the JSON layouts that VIST's tools, and `evaluate`, read."""

from collections.abc import Iterable
from typing import Any

from storymine.evaluation.levels import Reference
from storymine.readers.predictions import Entry


def challenge_document(entries: Iterable[Entry], description: str) -> dict[str, Any]:
    """Return the 2018 VIST challenge's JSON, from entries that name an album and a photo sequence."""
    return {
        "team_name": "storymine",
        "evaluation_info": {"additional_description": description},
        "output_stories": [
            {"album_id": entry.id, "photo_sequence": entry.photo_ids, "story_text_normalized": entry.text}
            for entry in entries
        ],
    }


def vist_document(stories: Iterable[Reference]) -> dict[str, Any]:
    """Return the stories in the layout of an official VIST story-in-sequence file."""
    annotations = [
        {
            "story_id": story.story_id,
            "album_id": story.album_id,
            "photo_flickr_id": photo,
            "worker_arranged_photo_order": order,
            "text": sentence,
        }
        for story in stories
        for order, (photo, sentence) in enumerate(zip(story.photo_ids, story.sentences, strict=True))
    ]
    return {"annotations": [[annotation] for annotation in annotations]}
