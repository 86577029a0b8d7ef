"""The human stories that outputs are judged against, from a file or a workspace."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

from storymine.errors import InputError
from storymine.evaluation.levels import Reference
from storymine.readers.captions.coco import add_coco
from storymine.readers.corpus import Caption, Corpus
from storymine.readers.markers import all_without_markers, without_markers
from storymine.readers.predictions import NotStories, read_entries
from storymine.readers.tables.columns import REFERENCES
from storymine.readers.vist import add_captions, add_stories
from storymine.schemas import CAPTIONS, STORIES
from storymine.store.tables import Part
from storymine.store.workspace import Workspace
from storymine.text.tokens import are_tokenised, normalise

_STORIES, _CAPTIONS = "story-in-sequence", "description-in-isolation"


@dataclass(frozen=True)
class ReferenceSet:
    origin: str
    stories: Sequence[Reference]
    normalised: bool = False
    """Whether the source's text was not tokenised."""
    broken: Sequence[str] = ()
    """The id and reason of each story that its reader rejected."""
    captions: Callable[[], Sequence[Caption]] = list
    """Reads the photos' captions. Few measures need these or the `training` stories, so both are lazy."""
    training: Callable[[], Sequence[Reference]] = list

    @property
    def knows_sequences(self) -> bool:
        return bool(self.stories[0].photo_ids)

    @property
    def lacks_punctuation(self) -> bool:
        """Whether no reference has punctuation, as after COCO's tokeniser."""
        return not any({".", ",", "!", "?"}.intersection(story.text.split()) for story in self.stories)


def read_references(path: Path) -> ReferenceSet:
    """Read references from JSON of id to stories, an official VIST file, or COCO's caption annotations.

    A folder stands for all the official VIST story files in it.
    """
    if path.is_dir():
        return _read_folder(path)
    try:
        entries = read_entries(path, roles=REFERENCES)
    except NotStories as error:
        if not error.has_annotations:
            raise
        return _read_annotations(path, add_coco if error.layout == "coco" else partial(add_stories, split=""))
    kept, broken = [], []
    for entry in entries:
        if entry.flagged or not without_markers(entry.text).strip():
            broken.append(f"{entry.id} ({'flagged_caption' if entry.flagged else 'story_lacks_sentence'})")
        else:
            kept.append(entry)
    texts = all_without_markers([entry.text for entry in kept])
    # As in `ingest`, every text is tokenised, so that the layout of its file cannot change a score.
    stories = [
        Reference(f"#{number:09}", entry.id, (entry.id,) if entry.of_photo else (), (normalise(text),))
        for number, (entry, text) in enumerate(zip(kept, texts, strict=True))
    ]
    if not stories:
        raise InputError(f"Every story in {path} is empty. Give another file of references.")
    return ReferenceSet(path.name, stories, not are_tokenised(texts), broken)


def read_photo_captions(path: Path) -> list[Caption]:
    """Read captions from JSON of photo id to captions, or a VIST description-in-isolation file."""
    try:
        entries = (entry for entry in read_entries(path, roles=REFERENCES) if not entry.flagged)
        return [Caption(entry.id, normalise(entry.text)) for entry in entries if entry.text.strip()]
    except NotStories:
        corpus = Corpus([])
        add_captions(corpus, path)
        return corpus.captions


def workspace_references(workspace: Workspace, dataset: str | None, split: str) -> ReferenceSet:
    """Read one split of a data set's stories. The default data set is the one that was used last."""
    state = workspace.state()
    known = [name for name, sources in state.datasets.items() if sources.stories]
    names = [dataset] if dataset else state.last_datasets or known
    if not known:
        raise InputError(f"{workspace.folder} holds no stories to score against. Give --references FILE.")
    if len(names) > 1 or names[0] not in known:
        raise InputError(
            f"--dataset must name one of the workspace's data sets with stories: {', '.join(known)}."
        )
    stories = _unmarked(list(_stored_stories(workspace, names[0], split, "")))
    if not stories:
        raise InputError(f"The {split} split of {names[0]} has no story. Give another --split or --dataset.")
    return with_datasets(ReferenceSet(f"{names[0]}, {split} split", stories), workspace, names, names)


def with_datasets(
    references: ReferenceSet, workspace: Workspace, train: Sequence[str], score: Sequence[str]
) -> ReferenceSet:
    """Take captions and training stories from the workspace, where it has these data sets."""

    def prefix(dataset: str) -> str:
        return f"{dataset}/" if len({*train, *score}) > 1 else ""

    def captions() -> list[Caption]:
        return [
            Caption(prefix(name) + row["photo_id"], row["text"])
            for name in score
            for row in workspace.tables.read(Part(CAPTIONS, name)).to_pylist()
        ]

    def training() -> list[Reference]:
        return [story for name in train for story in _stored_stories(workspace, name, "train", prefix(name))]

    return replace(references, captions=captions, training=training)


def _stored_stories(workspace: Workspace, dataset: str, split: str, prefix: str) -> Iterator[Reference]:
    for row in workspace.tables.read(Part(STORIES, dataset)).to_pylist():
        if row["split"] == split:
            ids = row["story_id"], row["album_id"], *row["photo_ids"]
            story, album, *photos = (prefix + name for name in ids)
            yield Reference(story, album, tuple(photos), tuple(row["sentences"]))


def _unmarked(stories: Sequence[Reference]) -> list[Reference]:
    """Drop bare markers, such as `start` and `end`, which are only recognisable in a whole set of texts."""
    texts = iter(all_without_markers([text for story in stories for text in story.sentences]))
    return [replace(story, sentences=tuple(islice(texts, len(story.sentences)))) for story in stories]


def _read_folder(folder: Path) -> ReferenceSet:
    if not (parts := [read_references(path) for path in sorted(folder.glob(f"*{_STORIES}.json"))]):
        raise InputError(f"{folder} is a folder with no *{_STORIES}.json in it. Name a file of references.")
    return ReferenceSet(
        folder.resolve().name,
        [story for part in parts for story in part.stories],
        any(part.normalised for part in parts),
        [story for part in parts for story in part.broken],
        captions=lambda: [caption for part in parts for caption in part.captions()],
    )


def _read_annotations(path: Path, add: Callable[[Corpus, Path], None]) -> ReferenceSet:
    corpus = Corpus([])
    add(corpus, path)
    if not corpus.stories:
        raise InputError(f"{path} holds no complete story. Give another file of references.")

    def captions() -> list[Caption]:
        name = path.name.replace(_STORIES, _CAPTIONS)
        beside = _companion_file(path, [path.with_name(name), path.resolve().parent.with_name("dii") / name])
        return read_photo_captions(beside) if beside else corpus.captions

    def training() -> Sequence[Reference]:
        beside = _companion_file(path, [path.with_name(f"train.{_STORIES}.json")])
        return read_references(beside).stories if beside else []

    stories = [
        Reference(s.story_id, s.album_id, tuple(s.photo_ids), tuple(s.sentences)) for s in corpus.stories
    ]
    broken = [f"{reject.key} ({reject.reason})" for reject in corpus.rejects]
    return ReferenceSet(path.name, _unmarked(stories), broken=broken, captions=captions, training=training)


def _companion_file(path: Path, candidates: Iterable[Path]) -> Path | None:
    """Return the first candidate that exists, if `path` is named like an official VIST story file."""
    others = (other for other in candidates if _STORIES in path.name and other.name != path.name)
    return next(filter(Path.is_file, others), None)
