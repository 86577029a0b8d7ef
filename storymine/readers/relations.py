"""Annotated relations between objects, in the layouts of VRD and of Visual Genome."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from pydantic import BaseModel, FiniteFloat

from storymine.errors import InputError
from storymine.readers.corpus import SPLIT_NAMES, Reject
from storymine.readers.documents import as_labels, as_shape, as_text, open_text, read_json
from storymine.readers.names import file_beside, files_under
from storymine.readers.tables.csv_rows import csv_rows

_NOT_ANNOTATIONS = re.compile(r"objects\.json|predicates\.json|vg-sgg-dicts.*|\..*")

_Box = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]


class AnnotatedPhoto(NamedTuple):
    """A row of `relations`. The split is empty where the source gives none."""

    photo_id: str
    split: str
    aspect: float
    objects: list[dict[str, Any]]
    relations: list[dict[str, Any]]


@dataclass
class Annotations:
    photos: list[AnnotatedPhoto] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)


class _VrdObject(BaseModel):
    category: int
    bbox: _Box
    """Top, bottom, left, right."""


class _VrdRelation(BaseModel):
    subject: _VrdObject
    object: _VrdObject
    predicate: int


class _GenomeObject(BaseModel):
    cls: int
    bbox: _Box


class _GenomeRelation(BaseModel):
    sub: int
    obj: int
    pred: list[int] | int


class _GenomeGraph(BaseModel):
    objs: list[_GenomeObject]
    rels: list[_GenomeRelation]


class _Object(NamedTuple):
    label: int
    box: _Box
    """Left, top, right and bottom, in pixels."""


class _Marked(NamedTuple):
    """One photo's annotations, whatever their layout, before any is checked."""

    photo_id: str
    objects: list[_Object]
    triples: list[tuple[int, int, int]]
    """The subject's and the object's positions in `objects`, and the predicate."""


def read_relations(path: Path) -> Annotations:
    files = _annotation_files(path) if path.is_dir() else [path]
    labels, predicates = _names(files[0], "objects.json"), _names(files[0], "predicates.json")
    sizes = _sizes(file_beside(files[0], r"photo_sizes\.csv"))
    annotations, seen = Annotations(), set()
    for file in files:
        split = _split(file) if len(files) > 1 else ""
        for marked in _entries(file):
            if isinstance(marked, Reject):
                annotations.rejects.append(marked)
            elif marked.photo_id in seen:
                annotations.rejects.append(Reject(marked.photo_id, "repeated_photo_id", f"again in {file}"))
            else:
                seen.add(marked.photo_id)
                _add(annotations, marked, split, sizes.get(marked.photo_id.casefold()), labels, predicates)
    if not seen:
        raise InputError(f"{path} annotates no photo.")
    return annotations


def _annotation_files(folder: Path) -> list[Path]:
    homes = [folder / name for name in files_under(folder) if Path(name).name.lower() == "predicates.json"]
    if not homes:
        raise InputError(
            f"{folder} has no predicates.json. Give the folder that holds it, objects.json and the "
            "annotations of VRD or Visual Genome."
        )
    if len(homes) > 1 and not (homes := [home for home in homes if home.parent == folder]):
        raise InputError(f"{folder} holds several sets of annotations. Give the folder of one.")
    others = [
        file
        for file in sorted(homes[0].parent.iterdir())
        if file.suffix.lower() == ".json" and not _NOT_ANNOTATIONS.fullmatch(file.name.lower())
    ]
    if not others:
        raise InputError(f"{homes[0].parent} has no annotation file, such as annotations_train.json.")
    return [file for file in others if "anno" in file.name.lower()] or others


def _split(file: Path) -> str:
    words = re.findall(r"[a-z]+", file.stem.lower())
    return next((SPLIT_NAMES[word] for word in reversed(words) if word in SPLIT_NAMES), "")


def _names(annotations: Path, name: str) -> dict[int, str]:
    path = file_beside(annotations, re.escape(name))
    if path is None:
        raise InputError(f"{annotations} has no {name} beside it. Put the list of label names there.")
    if path == annotations:
        raise InputError(f"{path} holds label names. Give its folder, or an annotation file.")
    return as_labels(read_json(path), str(path))


def _sizes(path: Path | None) -> dict[str, tuple[int, int]]:
    if path is None:
        return {}
    with open_text(path) as file:
        rows = csv_rows(file.read(), path, ",")
    header = [cell.strip().lower() for cell in next(rows, (0, []))[1]]
    sizes = {}
    for line, cells in rows:
        row = dict(zip(header, cells, strict=False))
        try:
            size = int(row["width"]), int(row["height"])
            if min(size) < 1:
                raise ValueError
            sizes[_stem(row["file"], path).casefold()] = size
        except (KeyError, ValueError):
            raise InputError(
                f"{path}, line {line}: expected a name and two positive whole numbers, "
                "under the header `file,width,height`."
            ) from None
    return sizes


def _stem(name: str | int, path: Path) -> str:
    return PurePosixPath(as_text(name, str(path)).replace("\\", "/")).stem


def _entries(path: Path) -> Iterator[_Marked | Reject]:
    document = read_json(path)
    if isinstance(document, dict):
        for name, entry in document.items():
            relations = as_shape(entry or [], list[_VrdRelation], f"{path}, photo {name!r}")
            yield _from_vrd(_stem(name, path), relations)
    elif isinstance(document, list):
        for number, entry in enumerate(document, 1):
            where = f"{path}, entry {number}"
            name, graph = as_shape(entry or (None, None), tuple[str | int | None, _GenomeGraph | None], where)
            if name is None or graph is None:
                yield Reject(f"{path.name}#{number}", "null_entry", f"{where} names no photo or has no graph")
            else:
                yield _from_genome(_stem(name, path), graph)
    else:
        raise InputError(f"{path} is neither VRD's object of photos nor Visual Genome's list of them.")


def _from_vrd(photo_id: str, relations: list[_VrdRelation]) -> _Marked:
    objects = []
    for relation in relations:
        for each in (relation.subject, relation.object):
            top, bottom, left, right = each.bbox
            objects.append(_Object(each.category, (left, top, right, bottom)))
    return _Marked(
        photo_id, objects, [(2 * n, 2 * n + 1, each.predicate) for n, each in enumerate(relations)]
    )


def _from_genome(photo_id: str, graph: _GenomeGraph) -> _Marked:
    triples = [
        (each.sub, each.obj, predicate)
        for each in graph.rels
        for predicate in (each.pred if isinstance(each.pred, list) else [each.pred])
    ]
    return _Marked(photo_id, [_Object(each.cls, each.bbox) for each in graph.objs], triples)


def _add(
    annotations: Annotations,
    marked: _Marked,
    split: str,
    size: tuple[float, float] | None,
    labels: dict[int, str],
    predicates: dict[int, str],
) -> None:
    def reject(reason: str, detail: str) -> None:
        annotations.rejects.append(Reject(marked.photo_id, reason, detail))

    kept: dict[_Object, int] = {}
    for each in dict.fromkeys(marked.objects):
        left, top, right, bottom = each.box
        if size:
            right, bottom = min(right, size[0]), min(bottom, size[1])
        if each.label not in labels:
            reject("unknown_label", f"objects.json has no label {each.label}")
        elif right <= max(left, 0) or bottom <= max(top, 0):
            reject("empty_box", f"{labels[each.label]} has the left, top, right and bottom {each.box}")
        else:
            kept[each] = len(kept)

    positions = {number: kept[each] for number, each in enumerate(marked.objects) if each in kept}
    relations = []
    for number, (subject, target, predicate) in enumerate(marked.triples, 1):
        if predicate not in predicates:
            reject("unknown_label", f"predicates.json has no label {predicate}")
        elif subject not in positions or target not in positions:
            reject("relation_lost_object", f"an object of relation {number} is absent or was rejected")
        else:
            ends = {"subject": positions[subject], "object": positions[target]}
            relations.append({**ends, "label": predicates[predicate], "score": 1.0})
    if not kept:
        reject("no_objects", "nothing usable is marked on it")
        return

    width, height = size or (max(each.box[2] for each in kept), max(each.box[3] for each in kept))
    objects = []
    for label, box in kept:
        fractions = [min(max(at / side, 0.0), 1.0) for at, side in zip(box, (width, height) * 2, strict=True)]
        objects.append({"label": labels[label], "score": 1.0, "box": fractions})
    annotations.photos.append(AnnotatedPhoto(marked.photo_id, split, width / height, objects, relations))
