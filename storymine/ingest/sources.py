"""The kinds of source, and which data set each source belongs to."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path

from storymine.errors import InputError
from storymine.readers.captions.layouts import read_captions
from storymine.readers.corpus import Corpus
from storymine.readers.sample.albums import read_sample
from storymine.readers.stories import read_stories
from storymine.readers.tables.columns import parse_columns
from storymine.readers.tables.embedded_photos import FOLDER, EmbeddedPhotos
from storymine.readers.text import read_text
from storymine.readers.vist import read_vist
from storymine.store.workspace import Dataset, Source, State, Workspace

_STORY_READERS: dict[str, Callable[..., Corpus]] = {
    "vist": read_vist,
    "captions": read_captions,
    "stories": read_stories,
    "text": read_text,
    "sample": read_sample,
}
STORY_KINDS = tuple(_STORY_READERS)
KINDS = (*STORY_KINDS, "photos", "relations", "features", "graphs")
# The field of `Dataset` that each kind fills. Kinds of stories fill `stories`.
_SLOTS = {"photos": "photos", "relations": "relations", "features": "vectors", "graphs": "graphs"}
# Vectors and graphs are not data sets themselves. Each joins a data set with one of these fields.
_JOINS = {"vectors": ("stories",), "graphs": ("stories", "photos")}
_TABLE_KINDS = ("stories", "text", "captions")
_EXCLUSIVE_KINDS = {"photos", "relations", "text"}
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
    if kind == "photos":
        return Source(kind=kind, path=_photo_folder(Path(path)))
    folder = _photo_folder(photos) if photos and kind in STORY_KINDS and kind != "text" else None
    return Source(kind=kind, path=str(_existing(Path(path))), photos=folder)


def with_columns(sources: Sequence[Source], options: Sequence[str]) -> list[Source]:
    """Give the values of `--column ROLE=NAME` to the sources that can be tables."""
    if not (columns := parse_columns(options)):
        return list(sources)
    if not any(source.kind in _TABLE_KINDS for source in sources):
        raise InputError(
            "--column names the columns of a table. Give it with that table's stories:FILE, text:FILE or "
            "captions:FILE. It is then remembered with the data set."
        )
    return [
        source.model_copy(update={"columns": columns}) if source.kind in _TABLE_KINDS else source
        for source in sources
    ]


def read_corpus(workspace: Workspace, source: Source) -> Corpus:
    reader = _STORY_READERS[source.kind]
    path = workspace.folder / "sample" if source.kind == "sample" else Path(source.path)
    if source.kind in ("captions", "stories"):
        embedded = EmbeddedPhotos(workspace.folder / FOLDER)
        corpus = reader(path, source.columns, embedded)
        corpus.file_names = {key: embedded.files.get(name, name) for key, name in corpus.file_names.items()}
    else:
        corpus = reader(path, source.columns) if source.columns else reader(path)
    if source.photos:
        corpus.folders.append(Path(source.photos))
    return corpus


def check_present(name: str, dataset: Dataset) -> None:
    """Refuse a data set whose files have moved. It would otherwise seem to have lost all its photos."""
    for source in filter(None, (_main_source(dataset), dataset.vectors, dataset.graphs)):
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
    groups = _group(sources)
    # If the sources make several data sets, the `--dataset` name is meant for the one with stories.
    named = groups if len(groups) == 1 else [each for each in groups if not (each.photos or each.relations)]
    if dataset and groups and len(named) != 1:
        raise InputError(
            f"The data set {dataset} can have one source of stories, photos or relations. "
            "Ingest them one at a time."
        )
    names = []
    for group in groups:
        name = dataset if dataset and group is named[0] else _name_for(state, group)
        recorded = state.datasets.get(name, Dataset())
        _check_fits(name, recorded, group)
        if group.stories and not (group.is_text or group.vectors or recorded.vectors):
            recorded = recorded.model_copy(update={"vectors": _take_waiting(state)})
        updated = {slot: _updated(getattr(recorded, slot), given) for slot, given in group}
        state.datasets[name] = Dataset(**updated)
        names.append(name)
    return list(dict.fromkeys(names))


def _photo_folder(path: Path) -> str:
    if not (folder := _existing(path)).is_dir():
        raise InputError(f"{folder} is a file. Give the folder that holds the photos.")
    return str(folder)


def _existing(path: Path) -> Path:
    try:
        path = path.expanduser()
        path.stat()
    except (OSError, RuntimeError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"Cannot open {path}: {cause}. Check the path.") from None
    # A linked file keeps its own folder, since that is where its photos are.
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _slot(source: Source) -> str:
    return _SLOTS.get(source.kind, "stories")


def _main_source(dataset: Dataset) -> Source | None:
    """Return the data set's source of stories, photos or relations, as opposed to its vectors or graphs."""
    return dataset.stories or dataset.photos or dataset.relations


def _group(sources: Sequence[Source]) -> list[Dataset]:
    """Group sources into data sets.

    Features and graphs join the nearest earlier source that fits, or the next.
    """
    slots = list(map(_slot, sources))
    groups = {at: Dataset(**{slot: sources[at]}) for at, slot in enumerate(slots) if slot not in _JOINS}
    loose = Dataset()
    for at, (slot, source) in enumerate(zip(slots, sources, strict=True)):
        if slot not in _JOINS:
            continue
        hosts = [at for at in groups if slots[at] in _JOINS[slot] and sources[at].kind != "text"]
        group = groups[max((other for other in hosts if other < at), default=hosts[0])] if hosts else loose
        if rival := getattr(group, slot):
            raise InputError(
                f"{rival.path} and {source.path} would both be the {source.kind} of one data set. "
                f"Put each right after its own {' or '.join(_JOINS[slot])}."
            )
        setattr(group, slot, source)
    return [*groups.values(), *([loose] if loose.vectors or loose.graphs else [])]


def _name_for(state: State, group: Dataset) -> str:
    """Return the name of the recorded data set that `group` belongs to, or else a new, unused name."""
    basis = _main_source(group)
    if basis is None:
        for name in reversed(state.last_datasets):
            if name in state.datasets and not state.datasets[name].is_text:
                return name
    else:
        for name, recorded in state.datasets.items():
            if (other := _main_source(recorded)) and _same_files(other, basis):
                return name
    source = basis or group.vectors or group.graphs
    assert source
    path = Path(source.path or source.kind)
    name = base = _slug(path.name if path.is_dir() else path.stem.removesuffix(".token"))
    copies = 1
    # The name of a data set that has only vectors may be reused, but only for stories or vectors.
    while name in state.datasets and (_main_source(state.datasets[name]) or group.photos or group.relations):
        copies += 1
        name = f"{base}-{copies}"
    return name


def _check_fits(name: str, recorded: Dataset, group: Dataset) -> None:
    """Refuse to change a data set's kind, as its old tables would stay, or to add graphs without photos."""
    was, given = _main_source(recorded) or recorded.vectors, _main_source(group) or group.vectors
    if was and given and was.kind != given.kind and {was.kind, given.kind} & _EXCLUSIVE_KINDS:
        kind = "text" if recorded.is_text else _slot(was)
        raise InputError(
            f"The data set {name} is of {kind}, so it cannot take {given.kind}:{given.path}. "
            "Give another --dataset name."
        )
    has_photos = group.stories or group.photos or recorded.stories or recorded.photos
    if group.graphs and (recorded.is_text or not has_photos):
        raise InputError(
            f"There are no photos for the graphs in {group.graphs.path}. Put graphs:PATH after their "
            "stories or photos, or name a data set of those with --dataset."
        )


def _take_waiting(state: State) -> Source | None:
    """Remove the last data set that has only vectors, and so no tables yet, and return its vectors."""
    waiting = [name for name, dataset in state.datasets.items() if dataset.vectors and not dataset.stories]
    return state.datasets.pop(waiting[-1]).vectors if waiting else None


def _updated(recorded: Source | None, given: Source | None) -> Source | None:
    """Merge a given source into the recorded one.

    The same files keep their photo folder, columns and backbone.
    """
    if not (recorded and given and _same_files(recorded, given)) or given.backbone:
        return given or recorded
    # A column that is given another role loses its old one.
    older, newer = recorded.columns or {}, given.columns or {}
    columns = {role: name for role, name in older.items() if not name or name not in newer.values()} | newer
    return recorded.model_copy(update={"photos": given.photos or recorded.photos, "columns": columns or None})


def _same_files(one: Source, other: Source) -> bool:
    return (one.kind, one.path) == (other.kind, other.path)


def _slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9._]+", "-", plain).strip("._-")[:56] or "data"
