"""The human stories that outputs are judged against, from a file or a workspace."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

from storymine.errors import InputError
from storymine.evaluation.levels import Reference
from storymine.readers.captions.flickr import numbered_rows
from storymine.readers.captions.layouts import TOKEN_FILE, NoCaptions, read_captions
from storymine.readers.corpus import Caption, Corpus
from storymine.readers.markers import all_without_markers, without_markers
from storymine.readers.names import has_photo_suffix
from storymine.readers.predictions import entries_of
from storymine.readers.tables.columns import CAPTIONED, REFERENCES, Chosen, plain
from storymine.readers.tables.formats import read_records
from storymine.readers.tables.records import RecordFile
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
    lines: int = 0
    """For a file without ids, its number of lines. Each line is an item."""

    @property
    def knows_sequences(self) -> bool:
        return bool(self.stories[0].photo_ids)

    @property
    def lacks_punctuation(self) -> bool:
        """Whether no reference has punctuation, as after COCO's tokeniser."""
        return not any({".", ",", "!", "?"}.intersection(story.text.split()) for story in self.stories)


def read_references(path: Path, columns: Chosen | None = None) -> ReferenceSet:
    """Read references from texts by id or by line, an official VIST file, or any layout of captions.

    A folder stands for all the official VIST story files in it, or else for its captions.
    """
    if path.is_dir():
        return _read_folder(path, columns)
    numbered = [] if columns else numbered_rows(path)
    if TOKEN_FILE.search(path.name) or (numbered and has_photo_suffix(numbered[0].fields["photo"])):
        return _of_corpus(path, _captions(path, columns))
    file = read_records(path, REFERENCES.choosing(columns))
    if file.is_annotation_file:
        return _of_corpus(path, _annotated(file, partial(add_stories, split="")))
    entries = entries_of(file)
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
    return ReferenceSet(
        path.name, stories, not are_tokenised(texts), broken, lines=len(entries) * file.by_line
    )


def read_photo_captions(path: Path) -> list[Caption]:
    """Read captions by photo id, or from an annotation file such as VIST's descriptions in isolation."""
    file = read_records(path, REFERENCES)
    if file.is_annotation_file:
        return _annotated(file, add_captions).captions
    if file.by_line:
        raise InputError(f"{path} does not name the photos of its captions. Give each line a photo's id.")
    entries = (entry for entry in entries_of(file) if not entry.flagged)
    return [Caption(entry.id, normalise(entry.text)) for entry in entries if entry.text.strip()]


def _captions(path: Path, columns: Chosen | None) -> Corpus:
    """Read a layout of captions, whose roles have other names than those of references."""
    names = {"id": "photo", "text": "sentence"}
    roles = replace(CAPTIONED, option_names={names[x]: name for x, name in REFERENCES.option_names.items()})
    return read_captions(path, {names[role]: name for role, name in (columns or {}).items()}, roles=roles)


def _annotated(file: RecordFile, add_vist: Callable[[Corpus, Path], None]) -> Corpus:
    """Read COCO's, Karpathy's or VIST's file as `ingest` does, so that its ids are the same."""
    first = next(iter(file.records), None)
    if file.section == "images" or (first and "imageid" in map(plain, first.header)):
        return _captions(file.path, file.roles.chosen)
    if file.roles.chosen:
        raise InputError(f"{file.path} is in VIST's layout, whose columns are fixed. Leave out --column.")
    corpus = Corpus([])
    add_vist(corpus, file.path)
    return corpus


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


def _read_folder(folder: Path, columns: Chosen | None) -> ReferenceSet:
    if not (parts := [read_references(path, columns) for path in sorted(folder.glob(f"*{_STORIES}.json"))]):
        try:
            return _of_corpus(folder.resolve(), _captions(folder, columns))
        except NoCaptions:
            raise InputError(
                f"{folder} is a folder with no *{_STORIES}.json or captions in it. Name a file of references."
            ) from None
    return ReferenceSet(
        folder.resolve().name,
        [story for part in parts for story in part.stories],
        any(part.normalised for part in parts),
        [story for part in parts for story in part.broken],
        captions=lambda: [caption for part in parts for caption in part.captions()],
    )


def _of_corpus(path: Path, corpus: Corpus) -> ReferenceSet:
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
