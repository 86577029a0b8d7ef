"""Records in a Parquet file, which may hold the photos themselves, as Hugging Face's data sets do."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from storymine.errors import InputError
from storymine.readers.documents import as_text, reading
from storymine.readers.tables.columns import CAPTIONED, Roles
from storymine.readers.tables.embedded_photos import EmbeddedPhotos
from storymine.readers.tables.records import Record, RecordFile

# Memory holds a batch of photos and a page of the file, however large its row groups are.
_BATCH_ROWS = 16
_BUFFER_BYTES = 2**20


def parquet_records(path: Path, roles: Roles, embedded: EmbeddedPhotos) -> RecordFile:
    with _opened(path) as file:
        header = tuple(file.schema_arrow.names)
        binary = [column.name for column in file.schema_arrow if _holds_bytes(column.type)]
    # A column of file names beside the photos only names them, since there are no such files.
    others = [name for name in header if name not in binary]
    naming = (CAPTIONED if roles.are_scored else roles).places(others).get("photo", [])
    if "photo" not in roles.chosen and (photos := roles.places(binary).get("photo")):
        roles = roles.choosing({"photo": binary[photos[0]]}) if len(photos) == 1 else roles
    used = {header[place] for places in roles.places(header).values() for place in places}
    held = [name for name in binary if name in used]

    def records() -> Iterator[Record]:
        with _opened(path) as file:
            batches = file.iter_batches(_BATCH_ROWS, columns=others + held, use_threads=False)
            for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
                where = f"{path}, row {number}"
                for column in held:
                    name = row[others[naming[0]]] if naming else None
                    name = "" if isinstance(name, list) else as_text(name, where)
                    row[column] = embedded.names_in(row[column], name)
                yield Record(where, header, [row.get(column) for column in header])

    return RecordFile(path, roles, records())


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    with reading(path):
        source = path.open("rb")
    try:
        with source:
            yield pq.ParquetFile(source, buffer_size=_BUFFER_BYTES, pre_buffer=False)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        # Arrow reports damage as an OSError without a number. One with a number is the disk's fault.
        if getattr(error, "errno", None):
            raise
        raise InputError(
            f"{path} cannot be read as Parquet ({' '.join(str(error).split())}). Download or export it "
            "again. If it is a Git LFS pointer, run `git lfs pull`."
        ) from None


def _holds_bytes(kind: pa.DataType) -> bool:
    is_bytes = pa.types.is_binary(kind) or pa.types.is_large_binary(kind) or pa.types.is_binary_view(kind)
    # Arrow gives `bytes` the null type if every photo has only a `path`.
    is_photo = pa.types.is_struct(kind) and kind.get_field_index("bytes") >= 0
    return is_bytes or is_photo or any(_holds_bytes(kind.field(at).type) for at in range(kind.num_fields))
