"""From raw photos to a story: each evidence source observes the album, and the writer tells it."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import pyarrow as pa
from PIL import Image

from storymine.errors import InputError
from storymine.evidence.protocol import EvidenceSource, Findings
from storymine.models.writers.protocol import Draft
from storymine.models.writers.wishes import Wishes
from storymine.reports.page import small_jpeg
from storymine.schemas import MAX_PHOTOS
from storymine.store.arrays.matrices import Columns
from storymine.telling.bundle import Bundle
from storymine.vision.photos import UnreadablePhoto, open_file, open_photo

PhotoSource = str | os.PathLike[str] | bytes
_PICTURE_SIDE = 720


@dataclass(frozen=True)
class Narration:
    photos: list[Findings]
    draft: Draft
    has_concepts: bool
    """Whether the model infers concepts at all."""


def narrate(
    bundle: Bundle, photos: Sequence[PhotoSource], wishes: Wishes, pictures: bool = False
) -> Narration:
    """Tell the story of an album. `pictures` keeps a small copy of each photo, for an HTML page."""
    sends_photos = bool(wishes.endpoint and wishes.endpoint.sends_photos)
    columns, findings = observe(bundle.evidence.values(), photos, pictures or sends_photos)
    if sends_photos:
        jpegs = [small_jpeg(each.picture, _PICTURE_SIDE, quality=80) for each in findings if each.picture]
        columns = {**columns, "picture": pa.array(jpegs)}
    draft = bundle.writer.write(columns, wishes)
    notes = [*draft.notes, *wishes.unmet(draft.text, draft.alternatives)]
    return Narration(findings, replace(draft, notes=notes), "concepts" in columns)


def observe(
    sources: Iterable[EvidenceSource], photos: Sequence[PhotoSource], pictures: bool = False
) -> tuple[Columns, list[Findings]]:
    """The evidence about an album. Each photo is shrunk before the next is decoded."""
    if not 1 <= len(photos) <= MAX_PHOTOS:
        raise InputError(f"A story has 1 to {MAX_PHOTOS} photos, not {len(photos)}.")
    sources, findings, shrunk = list(sources), [], []
    for number, photo in enumerate(photos, 1):
        found = Findings(f"Photo {number}" if isinstance(photo, bytes) else os.fspath(photo))
        findings.append(found)
        decode = cache(partial(_open, photo, found.name))
        shrunk.append([source.shrink(decode) for source in sources])
        if pictures:
            found.picture = decode(None)
            found.picture.thumbnail((_PICTURE_SIDE, _PICTURE_SIDE))
    columns: Columns = {}
    for source, own in zip(sources, zip(*shrunk, strict=True), strict=True):
        columns = {**columns, **source.observe(own, columns, findings)}
    return columns, findings


def _open(photo: PhotoSource, name: str, least_side: int | None) -> Image.Image:
    try:
        if isinstance(photo, bytes):
            return open_photo(photo, least_side)
        with open_file(Path(photo).expanduser()) as file:
            return open_photo(file, least_side)
    except (UnreadablePhoto, OSError) as error:
        raise InputError(f"{name} cannot be read: {getattr(error, 'strerror', None) or error}.") from None
