"""What a model's evidence sources observe in raw photos."""

import io
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
import pyarrow as pa
from PIL import Image

from storymine.albums.album import Photo, PhotoSource
from storymine.albums.arranging import Embed
from storymine.evidence.protocol import EvidenceSource, Findings
from storymine.store.arrays.matrices import Columns, to_matrix
from storymine.vision.pictures import Picture

_SENT_SIDE, _EMBEDDED_AT_ONCE = 720, 8


def observe(
    sources: Iterable[EvidenceSource], photos: Sequence[Photo | PhotoSource], pictures: bool = False
) -> tuple[Columns, list[Findings]]:
    """The evidence about some photos. Each is shrunk before the next is decoded.

    `pictures` keeps a small copy of each photo in its findings.
    """
    sources, findings, shrunk = list(sources), [], []
    for photo in (Photo.of(given, number) for number, given in enumerate(photos, 1)):
        decode = cache(photo.decode)
        shrunk.append([source.shrink(decode) for source in sources])
        findings.append(Findings(photo.name, Picture.of(decode(None)) if pictures else None))
    columns: Columns = {}
    for source, own in zip(sources, zip(*shrunk, strict=True), strict=True):
        columns = {**columns, **source.observe(own, columns, findings)}
    return columns, findings


def sent_pictures(findings: Sequence[Findings]) -> pa.Array:
    """The `picture` column, for a writer by URL that may be sent photos."""
    photos = (Image.open(io.BytesIO(each.picture.jpeg)) for each in findings if each.picture)
    return pa.array([Picture.of(photo, _SENT_SIDE).jpeg for photo in photos])


def embedder(sources: Iterable[EvidenceSource]) -> Embed:
    """Vectors from a model's first source, which is its backbone if it has one."""
    first = list(sources)[:1]

    def embed(photos: Sequence[Photo]) -> np.ndarray | None:
        vectors = []
        for start in range(0, len(photos), _EMBEDDED_AT_ONCE):
            columns, _ = observe(first, photos[start : start + _EMBEDDED_AT_ONCE])
            if "vector" not in columns:
                return None
            vectors.append(to_matrix(columns["vector"]))
        return np.concatenate(vectors)

    return embed
