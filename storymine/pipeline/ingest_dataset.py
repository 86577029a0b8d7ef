"""One data set, from its recorded sources to its rows in the source tables."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from conf.settings import Split
from schemas import CAPTIONS, PHOTOS, REJECTS, SPLITS, STORIES
from storymine.pipeline.ingest_photos import Photo, check_photos
from storymine.pipeline.ingest_sources import check_present, read_corpus
from storymine.pipeline.ingest_splits import with_albums, with_splits
from storymine.pipeline.ingest_vectors import import_vectors
from storymine.readers.corpus import Caption, Reject, Story
from storymine.readers.features import open_vectors
from storymine.store.lineage import Record
from storymine.store.tables import Part, Tables
from storymine.store.workspace import Dataset, Workspace


@dataclass(frozen=True)
class Ingested:
    dataset: str
    changed: bool
    """Whether the contents of its tables differ from before."""
    stories: dict[str, int]
    """Usable stories in each of train, val and test."""
    photos: int
    vectors: int
    rejected: dict[str, int]
    """Records left out, by reason."""


def ingest_dataset(workspace: Workspace, name: str, dataset: Dataset, shares: Split) -> Ingested:
    check_present(name, dataset)
    if dataset.stories is None:
        # Vectors are stored under the ids that stories give them, so there is nothing to write yet.
        waiting = len(open_vectors(Path(dataset.vectors.path)).names) if dataset.vectors else 0
        return Ingested(name, False, dict.fromkeys(SPLITS, 0), 0, waiting, {})

    tables = workspace.tables
    corpus = read_corpus(workspace, dataset.stories)
    names = {key: corpus.file_names.get(key, key) for key in sorted(_used(corpus.stories, corpus.captions))}
    imported = import_vectors(tables, name, dataset.vectors, names) if dataset.vectors else None
    known = _known_photos(tables, name)
    readable, faults = check_photos(names, corpus.folders, known)
    rejects = corpus.rejects
    if imported:
        rejects += [fault for fault in faults.values() if fault.reason != "missing_photo"]
        faults = imported.faults
    stories, lost = _usable(with_albums(corpus.stories), faults)
    stories = with_splits(stories, shares)
    rejects += [*faults.values(), *lost]
    captions = [caption for caption in corpus.captions if caption.photo_id not in faults]
    photos = [readable[key] for key in sorted(_used(stories, captions) & readable.keys())]

    settings = {"source": dataset.stories.model_dump(), "split": shares.model_dump()}

    def write(part: Part, rows: Sequence[Any], digest: str, stale: bool = False) -> bool:
        before, record = tables.record(part), Record(digest=digest, settings=settings)
        if stale or before != record:
            tables.write(part, _arrow(part, rows), record)
        return before is None or before.digest != digest

    # A photo that was moved or touched gets a new row, but keeps the digest that later stages go by.
    moved = any(known.get(photo.photo_id) != photo for photo in photos)
    changes = [
        write(Part(PHOTOS, name), photos, _digest((p.photo_id, p.content_hash) for p in photos), moved),
        write(Part(CAPTIONS, name), captions, _digest(captions)),
        write(Part(STORIES, name), stories, _digest(stories)),
        _write_rejects(tables, name, rejects, settings),
    ]
    counts = Counter(story.split for story in stories)
    return Ingested(
        dataset=name,
        changed=any(changes) or bool(imported and imported.changed),
        stories={split: counts[split] for split in SPLITS},
        photos=len(photos),
        vectors=len(imported.photo_ids) if imported else 0,
        rejected=dict(Counter(reject.reason for reject in rejects).most_common()),
    )


def _used(stories: Iterable[Story], captions: Iterable[Caption]) -> set[str]:
    return {key for story in stories for key in story.photo_ids} | {caption.photo_id for caption in captions}


def _known_photos(tables: Tables, name: str) -> dict[str, Photo]:
    columns = tables.read(Part(PHOTOS, name), Photo._fields).to_pydict().values()
    return {row[0]: Photo(*row) for row in zip(*columns, strict=True)}


def _usable(stories: Iterable[Story], faults: Mapping[str, Reject]) -> tuple[list[Story], list[Reject]]:
    kept: dict[str, Story] = {}
    lost = []
    for story in stories:
        if fault := next((faults[key] for key in story.photo_ids if key in faults), None):
            detail = f"photo {fault.key}: {fault.reason.replace('_', ' ')}"
            lost.append(Reject(story.story_id, "story_lost_photo", detail))
        elif story.story_id in kept:
            lost.append(Reject(story.story_id, "repeated_story_id", "an earlier story has this id"))
        else:
            kept[story.story_id] = story
    return list(kept.values()), lost


def _write_rejects(tables: Tables, name: str, rejects: list[Reject], settings: dict[str, Any]) -> bool:
    # Later stages write this part too, so its record may be theirs: compare the rows themselves.
    part, digest = Part(REJECTS, name), _digest(rejects)
    columns = tables.read(part, ["stage", *Reject._fields]).to_pydict().values()
    stored = [row for stage, *row in zip(*columns, strict=True) if stage == "ingest"]
    if tables.record(part) and _digest(stored) == digest:
        return False
    rows = _arrow(part, rejects, stage="ingest")
    tables.write(part, rows, Record(digest=digest, settings=settings), stage="ingest")
    return True


def _digest(rows: Iterable[Sequence[Any]]) -> str:
    """A hash of rows that does not depend on their order."""
    total = sum(int.from_bytes(hashlib.sha256(json.dumps(row).encode()).digest()[:8]) for row in rows)
    return f"{total % 2**64:016x}"


def _arrow(part: Part, rows: Sequence[Any], **same: str) -> pa.Table:
    same = {"dataset": part.dataset, **same}
    schema = part.table.schema
    columns = {name: [same.get(name) or getattr(row, name) for row in rows] for name in schema.names}
    return pa.Table.from_pydict(columns, schema)
