"""One data set, from its recorded sources to its rows in the source tables."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from storymine.conf.settings import Split
from storymine.errors import InputError
from storymine.ingest.convention import RECORDED_AS, follows_vist
from storymine.ingest.graphs import import_graphs
from storymine.ingest.neighbours import DRAWN, split_with_neighbours
from storymine.ingest.parts import SourceParts
from storymine.ingest.photos import check_folder, check_photos
from storymine.ingest.placeholder_photos import placeholder_photos
from storymine.ingest.sources import check_present, read_corpus
from storymine.ingest.splits import with_albums, with_photo_splits
from storymine.ingest.vectors import import_vectors
from storymine.readers.corpus import AlbumPhoto, Caption, Reject, Story
from storymine.readers.features import open_vectors
from storymine.readers.relations import read_relations
from storymine.readers.tables.columns import describe_columns
from storymine.schemas import ALBUM_PHOTOS, CAPTIONS, RELATIONS, SPLITS, STORIES
from storymine.store.workspace import Dataset, Source, Workspace


@dataclass(frozen=True)
class Ingested:
    """A summary of one data set's ingest, as the command line reports it."""

    dataset: str
    kind: str
    """What the data set holds: `stories`, `photos` or `relations`."""
    changed: bool
    """Whether the contents of its tables differ from before."""
    stories: dict[str, int] = field(default_factory=lambda: dict.fromkeys(SPLITS, 0))
    """Usable stories in each of train, val and test."""
    relations: dict[str, int] = field(default_factory=lambda: dict.fromkeys(SPLITS, 0))
    """Annotated relations in each of train, val and test."""
    photos: int = 0
    """The number of readable photos or, for relations, of annotated photos."""
    vectors: int = 0
    graphs: int = 0
    rejected: dict[str, int] = field(default_factory=dict)
    """The number of rejected records, by reason."""
    columns: dict[str, Any] = field(default_factory=dict)
    """For a table: the column that was `used` for each role, and the names of the `ignored` ones."""


def ingest_dataset(workspace: Workspace, name: str, dataset: Dataset, shares: Split) -> Ingested:
    check_present(name, dataset)
    if dataset.relations:
        return _ingest_relations(workspace, name, dataset.relations, shares)
    if dataset.photos:
        return _ingest_photos(workspace, name, dataset)
    if dataset.stories:
        return _ingest_stories(workspace, name, dataset, shares)
    # Vectors are stored under the ids that stories give them, so there is nothing to write yet.
    waiting = len(open_vectors(Path(dataset.vectors.path)).names) if dataset.vectors else 0
    return Ingested(name, "stories", changed=False, vectors=waiting)


def _ingest_relations(workspace: Workspace, name: str, source: Source, shares: Split) -> Ingested:
    annotations = read_relations(Path(source.path))
    _require_usable(annotations.photos, source, annotations.rejects)
    photos = with_photo_splits(annotations.photos, shares)
    parts = SourceParts(workspace.tables, name, {"source": source.model_dump(), "split": shares.model_dump()})
    parts.write(RELATIONS, photos)
    rejected = parts.write_rejects(annotations.rejects)
    counts = {split: sum(len(each.relations) for each in photos if each.split == split) for split in SPLITS}
    return Ingested(name, "relations", parts.changed, relations=counts, photos=len(photos), rejected=rejected)


def _ingest_photos(workspace: Workspace, name: str, dataset: Dataset) -> Ingested:
    assert dataset.photos
    parts = SourceParts(workspace.tables, name, {"source": dataset.photos.model_dump()})
    known = parts.known_photos()
    readable, faults = check_folder(Path(dataset.photos.path), known, ignored=workspace.folder)
    if not readable and not faults:
        raise InputError(f"{dataset.photos.path} has no photos. Give the folder that holds them.")
    faults |= placeholder_photos(readable)
    photos = [readable[key] for key in sorted(readable.keys() - faults.keys())]
    _require_usable(photos, dataset.photos, list(faults.values()))
    graphs = import_graphs(parts, dataset.graphs, photos, {})
    parts.write_photos(photos)
    rejected = parts.write_rejects([*faults.values(), *graphs.rejects])
    return Ingested(
        name, "photos", parts.changed, photos=len(photos), graphs=graphs.stored, rejected=rejected
    )


def _ingest_stories(workspace: Workspace, name: str, dataset: Dataset, shares: Split) -> Ingested:
    assert dataset.stories
    tables = workspace.tables
    parts = SourceParts(tables, name, {"source": dataset.stories.model_dump(), "split": shares.model_dump()})
    corpus = read_corpus(workspace, dataset.stories)
    photo_ids = sorted(_used_ids(corpus.stories, corpus.captions))
    names = {key: corpus.file_names.get(key, key) for key in photo_ids}
    imported = import_vectors(tables, name, dataset.vectors, names) if dataset.vectors else None
    known = parts.known_photos()
    readable, faults = check_photos({} if dataset.is_text else names, corpus.folders, known)
    rejects = corpus.rejects
    if imported:
        rejects += [fault for fault in faults.values() if fault.reason != "missing_photo"]
        faults = imported.faults
    candidates = with_albums(corpus.stories)
    faults |= placeholder_photos(readable, candidates)
    members = {AlbumPhoto(key, story.album_id) for story in candidates for key in story.photo_ids}
    stories, lost = _usable(candidates, faults)
    rejects += [*faults.values(), *lost]
    read_as = f" Check the {describe_columns(corpus.columns)}." if corpus.columns else ""
    _require_usable(stories, dataset.stories, rejects, read_as)
    parts.settings[RECORDED_AS] = follows_vist(sentence for story in stories for sentence in story.sentences)
    parts.settings[DRAWN] = not any(story.split for story in stories)
    hashes = {key: photo.content_hash for key, photo in readable.items()}
    stories = split_with_neighbours(workspace, name, stories, hashes, shares)
    captions = [caption for caption in corpus.captions if caption.photo_id not in faults]
    photos = [readable[key] for key in sorted(_used_ids(stories, captions) & readable.keys())]
    graphs = import_graphs(parts, dataset.graphs, photos, corpus.file_names)

    parts.write_photos(photos)
    parts.write(CAPTIONS, captions)
    parts.write(STORIES, stories)
    parts.write(ALBUM_PHOTOS, sorted(members | corpus.album_photos))
    rejected = parts.write_rejects(rejects + graphs.rejects)
    counts = Counter(story.split for story in stories)
    return Ingested(
        dataset=name,
        kind="stories",
        changed=parts.changed or bool(imported and imported.changed),
        stories={split: counts[split] for split in SPLITS},
        photos=len(photos),
        vectors=len(imported.photo_ids) if imported else 0,
        graphs=graphs.stored,
        rejected=rejected,
        columns=corpus.columns,
    )


def _require_usable(kept: Sized, source: Source, rejects: Sequence[Reject], advice: str = "") -> None:
    """Refuse a source with nothing usable, so that empty tables never replace those of an earlier ingest."""
    if len(kept):
        return
    message = f"{source.path} has nothing usable."
    if rejects:
        counts = Counter(reject.reason for reject in rejects)
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in counts.most_common())
        message += f" Rejected: {reasons}. The first is {rejects[0].key}: {rejects[0].detail}."
        if "missing_photo" in counts:
            message += " If the photos are elsewhere, add --photos DIR or features:PATH."
        if "story_lacks_photo" in counts and source.kind == "stories":
            message += " If each row has several captions of one photo, give the file as captions:PATH."
    raise InputError(message + advice)


def _used_ids(stories: Iterable[Story], captions: Iterable[Caption]) -> set[str]:
    return {key for story in stories for key in story.photo_ids} | {caption.photo_id for caption in captions}


def _usable(stories: Iterable[Story], faults: Mapping[str, Reject]) -> tuple[list[Story], list[Reject]]:
    """Return the stories that can be kept, and a reject for each that lost a photo or repeats an id."""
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
