"""Importing another tool's scene graphs under the ids of a data set's photos."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from storymine.errors import InputError
from storymine.ingest.parts import SourceParts
from storymine.ingest.photos import Photo, file_stamp
from storymine.readers.corpus import Reject
from storymine.readers.graphs.layouts import open_graphs
from storymine.readers.graphs.predicted import Predictions, as_graph
from storymine.readers.names import match_photos
from storymine.schemas import IMPORTED_GRAPHS
from storymine.store.lineage import Record, fingerprint
from storymine.store.tables import Part
from storymine.store.workspace import Source
from storymine.vision.photos import UnreadablePhoto, open_uri, pending_orientation


class ImportedGraphs(NamedTuple):
    stored: int
    rejects: list[Reject]


def import_graphs(
    parts: SourceParts, source: Source | None, photos: Sequence[Photo], file_names: Mapping[str, str]
) -> ImportedGraphs:
    """Store the graphs of `photos`.

    Nothing is read again if the tool's files and the photos are unchanged.
    """
    if source is None:
        return ImportedGraphs(0, [])
    predictions = open_graphs(Path(source.path))
    names = {photo.photo_id: file_names.get(photo.photo_id, photo.photo_id) for photo in photos}
    contents = [(photo.photo_id, photo.content_hash) for photo in photos]
    files = fingerprint([source.path, names, contents, list(map(file_stamp, predictions.files))])
    part = Part(IMPORTED_GRAPHS, parts.dataset)
    record = parts.tables.record(part)

    if record and record.settings.get("files") == files:
        stored = [each for each in parts.known_rejects() if each.reason in record.settings["reasons"]]
        # Rejects are committed after the graphs, so a killed command may have left outdated ones.
        if fingerprint(sorted(stored)) == record.settings["rejects"]:
            return ImportedGraphs(record.settings["graphs"], stored)

    owners, rejects = _match(names, predictions)
    by_id = {photo.photo_id: photo for photo in photos}
    batches, digests = [], {}
    for name, prediction in predictions.read():
        for photo in (by_id[photo_id] for photo_id in owners.get(name, ())):
            if isinstance(prediction, str):
                rejects.append(Reject(photo.photo_id, "unreadable_graph", prediction))
                continue
            size = photo.width, photo.height
            graph, faults = as_graph(photo.photo_id, prediction, predictions, size, _orientation(photo))
            rejects += faults
            if graph:
                digests[photo.photo_id] = hashlib.sha256(json.dumps(graph).encode()).hexdigest()
                row = {"dataset": parts.dataset, **graph._asdict()}
                batches.append(pa.RecordBatch.from_pylist([row], IMPORTED_GRAPHS.schema))

    settings = {
        "source": source.model_dump(),
        "tool": predictions.tool,
        "files": files,
        "graphs": len(digests),
        "reasons": sorted({reject.reason for reject in rejects}),
        "rejects": fingerprint(sorted(rejects)),
    }
    written = Record(digest=fingerprint(digests), settings=settings)
    parts.tables.write(part, pa.Table.from_batches(batches, IMPORTED_GRAPHS.schema), written)
    parts.changed |= record is None or record.digest != written.digest
    return ImportedGraphs(len(digests), rejects)


def _match(names: Mapping[str, str], predictions: Predictions) -> tuple[dict[str, list[str]], list[Reject]]:
    """Map each graph's name to its photo ids, and reject the photos and graphs that have no single match."""
    matches = match_photos(names, predictions.names)
    folders = {name[: name.replace("\\", "/").rfind("/") + 1] for name in predictions.names}
    if not matches and len(folders) == 1:
        # Users copy their photos into one folder for the tool, so that folder's name is ignored.
        (folder,) = folders
        inside = match_photos(names, [name.removeprefix(folder) for name in predictions.names])
        matches = {photo_id: [folder + name for name in found] for photo_id, found in inside.items()}

    owners, rejects, path = defaultdict(list), [], predictions.files[0]
    for photo_id in names:
        found = matches.get(photo_id, [])
        if len(found) == 1:
            owners[found[0]].append(photo_id)
        elif found:
            detail = f"several graphs have its name: {', '.join(sorted(set(found)))}"
            rejects.append(Reject(photo_id, "ambiguous_graph", detail))
        else:
            rejects.append(Reject(photo_id, "missing_graph", f"{path} has no graph of its own for it"))
    taken = {name for found in matches.values() for name in found}
    for name in predictions.names:
        if name not in taken:
            rejects.append(Reject(name, "graph_without_photo", "no photo file of the data set has its name"))
    return owners, rejects


def _orientation(photo: Photo) -> int:
    """Return the EXIF orientation, which both tools ignore as they use Pillow's `Image.open`."""
    try:
        with open_uri(photo.uri) as file:
            return pending_orientation(file)
    except UnreadablePhoto as error:
        raise InputError(f"Cannot read {photo.uri} any more ({error}). Ingest it again.") from None
