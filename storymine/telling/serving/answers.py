"""From the rows of a request to the rows of its answer, with the limits on its size."""

import base64
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from storymine.errors import InputError
from storymine.telling.serving.params import tell_options
from storymine.telling.story import Story
from storymine.vision.photos import UnreadablePhoto, read_header

MAX_BYTES, MAX_PIXELS, MAX_PHOTOS = 512 * 2**20, 6_000_000_000, 500
_DATA_URL = re.compile(r"\s*data:[^,]{0,200};base64,", re.IGNORECASE)

Row = Mapping[str, Any]


def answer(
    tell: Callable[[list[bytes], dict[str, Any]], Story], rows: Sequence[Row], params: Row
) -> list[dict[str, Any]]:
    """The limits hold for each album, since Spark gives a model thousands of rows at once."""
    options, answers = tell_options(params), []
    if len(rows) > 1 and options.keys() & {"previous", "sentences"}:
        raise InputError("`previous` and `sentences` belong to one album. Send it alone.")
    for number, row in enumerate(rows, 1):
        with _naming(number):
            require_within_limits([row])
            _album_id(row)
    for number, row in enumerate(rows, 1):
        with _naming(number):
            story = tell(list(_photos(row)), options)
        document = story.as_json()
        per_photo = {"sentences": list(story.sentences), "guesses": list(map(list, story.guesses))}
        answers.append({"story": story.text, "album_id": _album_id(row), **per_photo} | document)
    return answers


def require_within_limits(rows: Sequence[Row]) -> None:
    """Refuse too many photos, bytes or pixels in all the rows together. Only the photos' headers are read."""
    given = [photo for row in rows for photo in _listed(row)]
    if len(given) > MAX_PHOTOS:
        raise InputError(f"It has {len(given):,} photos, and the limit is {MAX_PHOTOS}.")
    if sum(len(photo) for photo in given if isinstance(photo, str | bytes | bytearray)) > MAX_BYTES:
        raise InputError(f"It has over {MAX_BYTES >> 20} MiB of photos. Send fewer, or smaller ones.")
    pixels = 0
    for photo in (photo for row in rows for photo in _photos(row)):
        with suppress(UnreadablePhoto):  # `tell` reports it
            pixels += math.prod(read_header(photo).size)
    if pixels > MAX_PIXELS:
        raise InputError(f"It has {pixels / 1e6:,.0f} megapixels, and the limit is {MAX_PIXELS / 1e6:,.0f}.")


def _album_id(row: Row) -> object:
    """pandas turns a column of whole numbers into floats if a row lacks one, and fills the gap with NaN."""
    if not isinstance(given := row.get("album_id"), float):
        return given
    if abs(given) >= 2**53:
        raise InputError("Its album_id has lost digits. Send ids as strings, or give every row one.")
    return None if math.isnan(given) else int(given) if given.is_integer() else given


@contextmanager
def _naming(album: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Album {album}: {error}") from None


def _listed(row: Row) -> Sequence[object]:
    if not isinstance(photos := row.get("photos"), list | tuple | np.ndarray):
        raise InputError("`photos` must hold a list of photos in each row.")
    return list(photos)


def _photos(row: Row) -> Iterator[bytes]:
    """Only bytes reach `tell`, so a request can never name a file on the server."""
    return (_contents(photo, number) for number, photo in enumerate(_listed(row), 1))


def _contents(photo: object, number: int) -> bytes:
    if isinstance(photo, bytes | bytearray):
        return bytes(photo)
    if isinstance(photo, str):
        with suppress(ValueError):
            start = found.end() if (found := _DATA_URL.match(photo)) else 0
            return base64.b64decode("".join(photo[start:].split()), validate=True)
    raise InputError(
        f"Photo {number} is neither bytes nor base64. Send a file's contents, not a path or URL."
    )
