"""Importing precomputed vectors into a `features` table, without holding them all in memory."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from storymine.errors import InputError
from storymine.ingest.imported import imported_features
from storymine.ingest.photos import file_stamp
from storymine.readers.corpus import Reject
from storymine.readers.features import Vectors, open_vectors
from storymine.readers.names import match_photos
from storymine.schemas import FEATURES
from storymine.store.lineage import Record, fingerprint
from storymine.store.tables import Tables
from storymine.store.workspace import Source

_BATCH = 2048


class Imported(NamedTuple):
    photo_ids: set[str]
    faults: dict[str, Reject]
    changed: bool


class _Checked(NamedTuple):
    width: int
    digest: str


def import_vectors(tables: Tables, dataset: str, source: Source, names: Mapping[str, str]) -> Imported:
    """Store the vectors of the photos in `names` (id to name).

    Nothing is written if their files are unchanged.
    """
    vectors = open_vectors(Path(source.path))
    matched, faults = _match(names, vectors, source)
    part = imported_features(dataset, source)
    stamps = [(str(path), file_stamp(path)) for path in vectors.files(matched)]
    files = fingerprint([sorted(matched.items()), stamps])
    record = tables.record(part)

    if record and record.digest and record.settings.get("files") == files:
        stored = set(tables.read(part, ["photo_id"])["photo_id"].to_pylist())
        left_out = {name: photo_ids for name, photo_ids in matched.items() if photo_ids[0] not in stored}
        valid, _, damaged = _check(vectors, left_out, record.settings["width"])
        # A file that could not be read last time may be readable now.
        if not valid:
            return Imported(stored, faults | damaged, changed=False)

    valid, width, damaged = _check(vectors, matched, None)
    digests = sorted((photo_id, digest) for name, digest in valid.items() for photo_id in matched[name])
    settings = {"source": source.model_dump(), "files": files, "width": width}
    written = Record(digest=fingerprint(digests), settings=settings)
    batches = _batches(dataset, source, vectors, {name: matched[name] for name in valid})
    tables.write(part, pa.RecordBatchReader.from_batches(FEATURES.schema, batches), written)
    changed = record is None or record.digest != written.digest
    return Imported({photo_id for photo_id, _ in digests}, faults | damaged, changed)


def _match(
    names: Mapping[str, str], vectors: Vectors, source: Source
) -> tuple[dict[str, list[str]], dict[str, Reject]]:
    """Map each vector's name to its photo ids, and reject each photo that has no vector or several."""
    matches = match_photos(names, vectors.names)
    matched: dict[str, list[str]] = {}
    faults = {}
    for photo_id in sorted(names):
        found = matches.get(photo_id, [])
        if len(found) == 1:
            matched.setdefault(found[0], []).append(photo_id)
        elif found:
            faults[photo_id] = Reject(photo_id, "ambiguous_vector", f"it could be any of {', '.join(found)}")
        else:
            detail = f"{source.path} has no vector of its own for it"
            faults[photo_id] = Reject(photo_id, "missing_vector", detail)
    return matched, faults


def _check(
    vectors: Vectors, matched: Mapping[str, list[str]], width: int | None
) -> tuple[dict[str, str], int, dict[str, Reject]]:
    """Return the hash of each valid vector, their width (the commonest, unless given) and the rejects."""
    checked, faults = {}, {}
    for name, array in vectors.read(matched):
        if isinstance(array, str):
            faults[name] = ("unreadable_vector", array)
        elif array.dtype.kind not in "fiu":
            faults[name] = ("unreadable_vector", f"it holds {array.dtype}, not numbers")
        elif not array.size or array.squeeze().ndim > 1:
            faults[name] = ("wrong_width", f"it has the shape {array.shape}, not that of one pooled vector")
        elif not np.isfinite(vector := _flat(array)).all():
            faults[name] = ("non_finite_vector", "it holds NaN or infinity")
        else:
            checked[name] = _Checked(vector.size, hashlib.sha256(vector.tobytes()).hexdigest()[:16])
    if width is None:
        widths = Counter(each.width for each in checked.values())
        width = max(widths, key=lambda each: (widths[each], each), default=0)
    for name, each in checked.items():
        if each.width != width:
            faults[name] = ("wrong_width", f"it has {each.width} values, and the others have {width}")
    valid = {name: each.digest for name, each in checked.items() if name not in faults}
    rejects = {photo_id: Reject(photo_id, *faults[name]) for name in faults for photo_id in matched[name]}
    return valid, width, rejects


def _flat(array: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return array.astype(np.float32).ravel()


def _batches(
    dataset: str, source: Source, vectors: Vectors, matched: Mapping[str, list[str]]
) -> Iterator[pa.RecordBatch]:
    def rows() -> Iterator[tuple[str, np.ndarray]]:
        for name, array in vectors.read(matched):
            if isinstance(array, str):
                raise InputError(f"A vector changed while it was read ({array}). Ingest it again.")
            yield from ((photo_id, _flat(array)) for photo_id in matched[name])

    same = {"dataset": dataset, "content_hash": None, "backbone": source.backbone, "revision": None}
    stream = rows()
    while batch := list(islice(stream, _BATCH)):
        photo_ids, values = zip(*batch, strict=True)
        columns = {column: [value] * len(batch) for column, value in (same | {"size": source.size}).items()}
        yield pa.RecordBatch.from_pydict(columns | {"photo_id": photo_ids, "vector": values}, FEATURES.schema)
