"""The human stories that outputs are judged against, from a file or a workspace."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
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
    """Stories that their reader rejected."""
    captions: Callable[[], Sequence[Caption]] = list
    """Literal descriptions of the photos. Few measures need these or `training`, so both are read late."""
    training: Callable[[], Sequence[Reference]] = list

    @property
    def knows_sequences(self) -> bool:
        return bool(self.stories[0].photo_ids)

    @property
    def lacks_punctuation(self) -> bool:
        """As COCO's tokeniser leaves captions."""
        return not any({".", ",", "!", "?"}.intersection(story.text.split()) for story in self.stories)


def read_references(path: Path) -> ReferenceSet:
    """From JSON of id to stories, an official VIST file, or COCO's caption annotations."""
    try:
        entries = read_entries(path, roles=REFERENCES)
    except NotStories as error:
        if not error.has_annotations:
            raise
        return _read_annotations(path, add_coco if error.layout == "coco" else _add_vist)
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
        raise InputError(f"Every story in {path} is empty.")
    return ReferenceSet(path.name, stories, not are_tokenised(texts), broken)


def read_photo_captions(path: Path) -> list[Caption]:
    """From JSON of photo id to captions, or an official VIST description-in-isolation file."""
    try:
        entries = (entry for entry in read_entries(path, roles=REFERENCES) if not entry.flagged)
        return [Caption(entry.id, normalise(entry.text)) for entry in entries if entry.text.strip()]
    except NotStories:
        corpus = Corpus([])
        add_captions(corpus, path)
        return corpus.captions


def workspace_references(workspace: Workspace, dataset: str | None, split: str) -> ReferenceSet:
    """One split of a data set: by default, of the one that was used last."""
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
        raise InputError(f"The {split} split of {names[0]} has no story.")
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
            story, album, *photos = (
                prefix + name for name in (row["story_id"], row["album_id"], *row["photo_ids"])
            )
            yield Reference(story, album, tuple(photos), tuple(row["sentences"]))


def _unmarked(stories: Sequence[Reference]) -> list[Reference]:
    """Without the bare markers, such as `start` and `end`, that only a whole set of texts shows."""
    texts = iter(all_without_markers([text for story in stories for text in story.sentences]))
    return [replace(story, sentences=tuple(islice(texts, len(story.sentences)))) for story in stories]


def _add_vist(corpus: Corpus, path: Path) -> None:
    add_stories(corpus, path, split="")


def _read_annotations(path: Path, add: Callable[[Corpus, Path], None]) -> ReferenceSet:
    corpus = Corpus([])
    add(corpus, path)
    if not corpus.stories:
        raise InputError(f"{path} holds no complete story.")

    def captions() -> list[Caption]:
        name = path.name.replace(_STORIES, _CAPTIONS)
        beside = _other_file(path, [path.with_name(name), path.resolve().parent.with_name("dii") / name])
        return read_photo_captions(beside) if beside else corpus.captions

    def training() -> Sequence[Reference]:
        beside = _other_file(path, [path.with_name(f"train.{_STORIES}.json")])
        return read_references(beside).stories if beside else []

    stories = [
        Reference(s.story_id, s.album_id, tuple(s.photo_ids), tuple(s.sentences)) for s in corpus.stories
    ]
    return ReferenceSet(
        path.name,
        _unmarked(stories),
        broken=[f"{reject.key} ({reject.reason})" for reject in corpus.rejects],
        captions=captions,
        training=training,
    )


def _other_file(path: Path, places: Iterable[Path]) -> Path | None:
    """A companion of a file in VIST's official layout."""
    others = (place for place in places if _STORIES in path.name and place.name != path.name)
    return next(filter(Path.is_file, others), None)
