"""Finding the "picture removed" image that a site serves in place of each photo that it has lost."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from statistics import median_low

from PIL import Image

from storymine.ingest.photos import Photo
from storymine.readers.corpus import Reject, Story
from storymine.vision.photos import UnreadablePhoto, open_photo, open_uri

_MIN_COPIES, _MIN_ALBUMS = 5, 3
# Some data sets keep several copies of every photo, so the count is also compared with the median.
_TIMES_MEDIAN = 3
# No real photo is in this many albums.
_TOO_MANY_ALBUMS = 20
_SIDE = 128
_BLANK_SHARE = 0.75


def placeholder_photos(photos: Mapping[str, Photo], stories: Iterable[Story] = ()) -> dict[str, Reject]:
    """Reject every copy of an image that has unusually many copies and looks like a placeholder.

    An image looks like one if it is mostly of one colour, if one story has it under two names, or if very
    many albums have it. Without `stories`, only the first test applies.
    """
    copies = defaultdict(list)
    for photo in photos.values():
        copies[photo.content_hash].append(photo)
    albums, repeated = defaultdict(set), set()
    for story in stories:
        hashes = [photos[key].content_hash for key in set(story.photo_ids) if key in photos]
        repeated |= {each for each in hashes if hashes.count(each) > 1}
        for each in hashes:
            albums[each].add(story.album_id)

    min_copies = max(_MIN_COPIES, _TIMES_MEDIAN * median_low(map(len, copies.values()))) if copies else 0
    rejects: dict[str, Reject] = {}
    for digest, named in copies.items():
        spread = len(albums[digest]) >= (_MIN_ALBUMS if digest in repeated else _TOO_MANY_ALBUMS)
        if len(named) >= min_copies and (spread or _is_blank(named[0])):
            detail = f"{len(named):,} photos are one image, such as a site serves for a removed picture"
            rejects |= {each.photo_id: Reject(each.photo_id, "placeholder_photo", detail) for each in named}
    return dict(sorted(rejects.items()))


def _is_blank(photo: Photo) -> bool:
    try:
        with open_uri(photo.uri) as file:
            small = open_photo(file, _SIDE).resize((_SIDE, _SIDE), Image.Resampling.NEAREST)
    except UnreadablePhoto:  # it has changed since it was checked, which the next stage reports
        return False
    counts = small.convert("L").histogram()
    # JPEG spreads a flat colour over neighbouring levels.
    return max(sum(counts[level : level + 5]) for level in range(256)) >= _BLANK_SHARE * _SIDE**2
