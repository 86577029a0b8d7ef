"""The page on which a rater compares stories. It is one file, and does not name the systems."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass

from storymine.readers.ratings import ANSWERS_KIND, FORMAT_VERSION, Criterion
from storymine.reports.page import templates
from storymine.text.prose import as_prose
from storymine.vision.photos import open_photo
from storymine.vision.pictures import small_jpeg

PHOTO_SIDE = 480
_QUESTIONS: dict[Criterion, str] = {
    "relevance": "Which story better fits what happens in the photos, and their topic?",
    "expressiveness": "Which story reads better: coherent, correct, lively and not repetitive?",
    "concreteness": "Which story names more of what is in these photos, rather than staying general?",
}


@dataclass(frozen=True)
class Pair:
    photos: Sequence[bytes]
    """JPEG files, from `reduced_jpeg`."""
    stories: tuple[str, str]
    """The two stories, in the order in which the page shows them."""


def reduced_jpeg(contents: bytes) -> bytes:
    """A small upright copy of a photo, without its metadata. Raises `UnreadablePhoto`."""
    return small_jpeg(open_photo(contents), PHOTO_SIDE, quality=65)


def rating_page(page: str, pairs: Sequence[Pair]) -> str:
    """Render the rating page whose id is `page`."""
    photos = dict.fromkeys(photo for pair in pairs for photo in pair.photos)
    places = {photo: place for place, photo in enumerate(photos)}
    contents = {
        "stamp": {"kind": ANSWERS_KIND, "format_version": FORMAT_VERSION, "page": page},
        "criteria": list(_QUESTIONS),
        "pairs": [
            {"photos": [places[photo] for photo in pair.photos], "stories": [*map(as_prose, pair.stories)]}
            for pair in pairs
        ],
        "photos": [base64.b64encode(photo).decode() for photo in photos],
    }
    template = templates().get_template("rating.html")
    return template.render(contents=contents, questions=_QUESTIONS, count=len(pairs))
