"""The kinds of source, and which data set each source belongs to."""

import importlib
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from storymine.errors import InputError
from storymine.readers.corpus import Corpus
from storymine.store.workspace import Dataset, Source, State, Workspace

# Each kind of stories has `read_<kind>(path) -> Corpus` in `storymine/readers/<kind>.py`.
STORY_KINDS = ("vist", "captions", "stories", "sample")
KINDS = (*STORY_KINDS, "features")
_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}")


def parse_source(
    spec: str, photos: Path | None = None, backbone: str | None = None, size: int | None = None
) -> Source:
    """Read `KIND:PATH`. `photos` applies to stories; `backbone` and `size` to features."""
    kind, _, path = (part.strip() for part in spec.partition(":"))
    kind = kind.lower()
    if kind not in KINDS:
        raise InputError(
            f"{spec!r} does not start with a kind of data. Write KIND:PATH, with {'|'.join(KINDS)}."
        )
    if kind == "sample":
        if path:
            raise InputError(f"The sample takes no path. For your own file, write stories:{path}.")
        return Source(kind=kind, path="")
    if not path:
        raise InputError(f"{spec!r} has no path. Write {kind}:PATH.")
    if kind == "features":
        return Source(kind=kind, path=str(_existing(Path(path))), backbone=backbone, size=size)
    folder = _existing(photos) if photos else None
    if folder and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give the folder that holds the photos.")
    return Source(kind=kind, path=str(_existing(Path(path))), photos=str(folder) if folder else None)


def read_corpus(workspace: Workspace, source: Source) -> Corpus:
    reader = getattr(importlib.import_module(f"storymine.readers.{source.kind}"), f"read_{source.kind}")
    corpus = reader(workspace.folder / "sample" if source.kind == "sample" else Path(source.path))
    if source.photos:
        corpus.folders.append(Path(source.photos))
    return corpus


def check_present(name: str, dataset: Dataset) -> None:
    """A folder that has moved must not pass for one whose photos are all missing."""
    for source in filter(None, (dataset.stories, dataset.vectors)):
        for path in filter(None, (source.path, source.photos)):
            if not Path(path).exists():
                raise InputError(
                    f"The data set {name} is read from {path}, which is gone. "
                    "Put it back, or ingest it from its new place under the same data set name."
                )


def assign(state: State, sources: Sequence[Source], dataset: str | None) -> list[str]:
    """Record each source under its data set in `state`, and return the names of those data sets."""
    if dataset is not None and not _NAME.fullmatch(dataset):
        raise InputError(
            f"{dataset!r} cannot name a data set. Use up to 64 lower-case letters, digits, '.', '_' and '-', "
            f"such as {_slug(dataset)!r}."
        )
    pairs = _pair(sources)
    if dataset and len(pairs) > 1:
        raise InputError(f"The data set {dataset} can have one source of stories. Ingest them one at a time.")
    names = []
    for pair in pairs:
        name = dataset or _name_for(state, pair)
        recorded = state.datasets.get(name, Dataset())
        waiting = _take_waiting(state) if pair.stories and not (pair.vectors or recorded.vectors) else None
        state.datasets[name] = Dataset(
            stories=_updated(recorded.stories, pair.stories),
            vectors=_updated(recorded.vectors or waiting, pair.vectors),
        )
        names.append(name)
    return list(dict.fromkeys(names))


def _existing(path: Path) -> Path:
    try:
        path = path.expanduser()
        path.stat()
    except (OSError, RuntimeError) as error:
        raise InputError(
            f"Cannot open {path}: {getattr(error, 'strerror', error)}. Check the path."
        ) from None
    # A linked file keeps its own folder, since that is where its photos are.
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _pair(sources: Sequence[Source]) -> list[Dataset]:
    """Join each features source to the stories before it, or after it if none precede."""
    pairs: list[Dataset] = []
    for source in sources:
        if not pairs or (source.kind in STORY_KINDS and pairs[-1].stories):
            pairs.append(Dataset())
        if source.kind in STORY_KINDS:
            pairs[-1].stories = source
        elif pairs[-1].vectors:
            raise InputError(
                f"{pairs[-1].vectors.path} and {source.path} would both be the features of one data set. "
                "Put each right after its own stories."
            )
        else:
            pairs[-1].vectors = source
    return pairs


def _name_for(state: State, pair: Dataset) -> str:
    if pair.stories is None:
        last = [name for name in state.last_datasets if name in state.datasets]
        if last:
            return last[-1]
    else:
        for name, recorded in state.datasets.items():
            if recorded.stories and _same_files(recorded.stories, pair.stories):
                return name
    source = pair.stories or pair.vectors
    assert source
    path = Path(source.path or source.kind)
    name = base = _slug(path.name if path.is_dir() else path.stem.removesuffix(".token"))
    copies = 1
    while name in state.datasets and state.datasets[name].stories:
        copies += 1
        name = f"{base}-{copies}"
    return name


def _take_waiting(state: State) -> Source | None:
    """Remove the data set that has only vectors, and return them. It has no tables yet."""
    waiting = [name for name, dataset in state.datasets.items() if dataset.vectors and not dataset.stories]
    return state.datasets.pop(waiting[-1]).vectors if waiting else None


def _updated(recorded: Source | None, given: Source | None) -> Source | None:
    """Naming the same files again keeps the photo folder or the backbone that came with them."""
    if recorded and given and _same_files(recorded, given) and not (given.photos or given.backbone):
        return recorded
    return given or recorded


def _same_files(one: Source, other: Source) -> bool:
    return (one.kind, one.path) == (other.kind, other.path)


def _slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9._]+", "-", plain).strip("._-")[:56] or "data"
