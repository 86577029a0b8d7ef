"""Ready-made transactions, as JSON Lines."""

from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from storymine.errors import InputError
from storymine.readers.corpus import split_named
from storymine.readers.documents import as_text, decoded, json_records
from storymine.schemas import IMAGE_TRANSACTIONS, TEXT_TRANSACTIONS

# This is also the upper bound of `rules.top_k`. Each further channel doubles a photo's antecedents.
MAX_CHANNELS = 32
MAX_WORDS = 10_000

_EXAMPLE = 'Write one object a line, such as {"photo_id": "a", "channels": [3, 17], "words": ["dog"]}.'


class _Transaction(NamedTuple):
    photo_id: str
    album_id: str
    split: str
    channels: list[int]
    words: list[str]


def read_transactions(path: Path, dataset: str) -> tuple[pa.Table, pa.Table]:
    """Return the rows of `image_transactions` and of `text_transactions` that a JSON Lines file holds.

    A line has `photo_id`, `channels` and `words`, and may have `split` (else train) and `album_id` (else the
    photo is its own album). A photo may have one line in each split, all with the same channels.
    """
    images: dict[str, tuple[str, _Transaction]] = {}
    texts: dict[tuple[str, str], tuple[str, _Transaction]] = {}
    for line, record in json_records(decoded(path), path):
        row = _transaction(record, f"{path}, {line}")
        first, earlier = images.setdefault(row.photo_id, (line, row))
        if earlier.channels == row.channels:
            first, earlier = texts.setdefault((row.photo_id, row.split), (line, row))
        if earlier != row:
            fields = ("channels", "words", "album_id")
            differing = next(name for name in fields if getattr(earlier, name) != getattr(row, name))
            raise InputError(
                f"{path}, {line}: photo {row.photo_id!r} is also on {first}, and `{differing}` "
                "differs. Merge the two lines, or give the photos different ids."
            )
    if not images:
        raise InputError(f"{path} holds no transactions. {_EXAMPLE}")
    image_rows = [{"dataset": dataset, **row._asdict()} for _, row in images.values()]
    text_rows = [{"dataset": dataset, **row._asdict()} for _, row in texts.values()]
    image_table = pa.Table.from_pylist(image_rows, IMAGE_TRANSACTIONS.schema)
    return image_table, pa.Table.from_pylist(text_rows, TEXT_TRANSACTIONS.schema)


def _transaction(record: Any, where: str) -> _Transaction:
    if not isinstance(record, dict):
        raise InputError(f"{where} is not a JSON object. {_EXAMPLE}")
    fields = {key.strip().lower(): value for key, value in record.items()}
    photo = as_text(fields.get("photo_id"), where)
    if not photo:
        raise InputError(f"{where} has no `photo_id`. {_EXAMPLE}")
    split = split_named(as_text(fields.get("split"), where), where) or "train"
    for name in ("channels", "words"):
        if not isinstance(fields.get(name), list):
            raise InputError(f"{where} has no list of `{name}`. {_EXAMPLE}")
    channels = sorted({_channel(item, where) for item in fields["channels"]})
    if len(channels) > MAX_CHANNELS:
        raise InputError(
            f"{where} has {len(channels)} channels, and the limit is {MAX_CHANNELS}. Keep only the strongest."
        )
    if len(fields["words"]) > MAX_WORDS:
        raise InputError(f"{where} has {len(fields['words']):,} words, and the limit is {MAX_WORDS:,}.")
    words = sorted({as_text(item, where) for item in fields["words"]} - {""})
    album = as_text(fields.get("album_id"), where) or photo
    return _Transaction(photo, album, split, channels, words)


def _channel(item: Any, where: str) -> int:
    text = as_text(item, where)
    if not (text.isdecimal() and len(text) <= 10 and int(text) < 2**31):
        raise InputError(f"{where}: a channel must be a whole number from 0 to {2**31 - 1}, not {item!r}.")
    return int(text)
