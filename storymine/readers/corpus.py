"""What every reader of stories returns, whatever the layout of its files."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from storymine.errors import InputError
from storymine.readers.markers import without_markers
from storymine.readers.tables.spreadsheet_damage import error_value
from storymine.schemas import MAX_PHOTOS
from storymine.text.tokens import normalise

MAX_SENTENCE_CHARACTERS = 10_000
# The reasons for which a reject's key is a story id. For other reasons it names a photo or a row.
STORY_REASONS = {
    "story_lost_photo",
    "story_lacks_sentence",
    "story_lacks_photo",
    "unclear_order",
    "repeated_story_id",
    "too_many_photos",
    "sentence_too_long",
    "spreadsheet_error",
}

SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def split_named(name: str, where: str) -> str:
    """Return `train`, `val` or `test` for any usual spelling of a split, and "" for an empty name."""
    # Karpathy's `restval` is the rest of COCO's validation photos, which are usually trained on.
    if name.lower() == "restval":
        return "train"
    if name and name.lower() not in SPLIT_NAMES:
        raise InputError(f"{where}: the split {name!r} is unknown. Write train, val or test.")
    return SPLIT_NAMES.get(name.lower(), "")


class Story(NamedTuple):
    """A row of `stories`. The album and split are empty where the source gives none."""

    story_id: str
    album_id: str
    split: str
    photo_ids: list[str]
    sentences: list[str]


class Caption(NamedTuple):
    photo_id: str
    text: str


class AlbumPhoto(NamedTuple):
    photo_id: str
    album_id: str


class Reject(NamedTuple):
    """A record that was left out: its id, a reason code that reports count by, and an explanation."""

    key: str
    reason: str
    detail: str


@dataclass
class Corpus:
    folders: list[Path]
    """The folders that are searched for the source's photos."""
    stories: list[Story] = field(default_factory=list)
    captions: list[Caption] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    file_names: dict[str, str] = field(default_factory=dict)
    """Photo id to the path or file name that the source gives, where it gives one."""
    album_photos: set[AlbumPhoto] = field(default_factory=set)
    """The album of each photo according to the source, including photos whose stories were rejected."""
    columns: dict[str, Any] = field(default_factory=dict)
    """For a table: the column that was `used` for each role, and the names of the `ignored` ones."""

    def add_to_album(self, album_id: str, photo_ids: Iterable[str]) -> None:
        self.album_photos.update(AlbumPhoto(key, album_id) for key in photo_ids if key and album_id)

    def add_story(self, story: Story) -> bool:
        """Keep a story with its sentences normalised, or reject it. Returns whether it was kept."""
        self.add_to_album(story.album_id, story.photo_ids)
        story = story._replace(sentences=list(map(without_markers, story.sentences)))
        if fault := _fault(story):
            self.rejects.append(Reject(story.story_id, *fault))
            return False
        self.stories.append(story._replace(sentences=[normalise(text) for text in story.sentences]))
        return True

    def add_caption_story(self, story_id: str, photo_id: str, split: str, text: str, where: str) -> None:
        """Keep a caption both as a description and as a story of one photo, which is its own album."""
        if error := error_value(photo_id, where, "photo") or error_value(text, where, "caption"):
            self.rejects.append(Reject(story_id, "spreadsheet_error", error))
        elif self.add_story(Story(story_id, photo_id, split, [photo_id], [text])):
            self.captions.append(Caption(photo_id, self.stories[-1].sentences[0]))


def _fault(story: Story) -> tuple[str, str] | None:
    """Return the reason code and the detail if the story must be rejected."""
    photos, sentences = len(story.photo_ids), len(story.sentences)
    if photos > MAX_PHOTOS:
        return "too_many_photos", f"it has {photos} photos, and the limit is {MAX_PHOTOS}"
    if not photos or not all(story.photo_ids):
        return "story_lacks_photo", "it has a sentence that names no photo"
    if photos != sentences:
        reason = "story_lacks_sentence" if sentences < photos else "story_lacks_photo"
        return reason, f"it has {photos} photos and {sentences} sentences"
    for photo_id, sentence in zip(story.photo_ids, story.sentences, strict=True):
        if not sentence.strip():
            return "story_lacks_sentence", f"photo {photo_id} has no sentence"
        if len(sentence) > MAX_SENTENCE_CHARACTERS:
            return "sentence_too_long", f"photo {photo_id} has over {MAX_SENTENCE_CHARACTERS:,} characters"
    return None
