"""Annotated relations between objects, in the layouts of VRD and of Visual Genome."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from pydantic import BaseModel, FiniteFloat

from storymine.errors import InputError
from storymine.readers.corpus import SPLIT_NAMES, Reject
from storymine.readers.documents import as_labels, as_shape, as_text, decoded, read_json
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
    labels: dict[int, str]
    predicates: dict[int, str]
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


class _RawPhoto(NamedTuple):
    """One photo's annotations, from either layout, before they are validated."""

    photo_id: str
    objects: list[_Object]
    triples: list[tuple[int, int, int]]
    """The subject's and the object's positions in `objects`, and the predicate."""


def read_relations(path: Path) -> Annotations:
    """Read an annotation file, or a folder of them. objects.json and predicates.json must lie beside them."""
    files = _annotation_files(path) if path.is_dir() else [path]
    annotations = Annotations(_names(files[0], "objects.json"), _names(files[0], "predicates.json"))
    sizes = _sizes(file_beside(files[0], r"photo_sizes\.csv"))
    seen = set()
    for file in files:
        split = _split(file) if len(files) > 1 else ""
        for raw in _entries(file):
            if isinstance(raw, Reject):
                annotations.rejects.append(raw)
            elif raw.photo_id in seen:
                annotations.rejects.append(Reject(raw.photo_id, "repeated_photo_id", f"again in {file}"))
            else:
                seen.add(raw.photo_id)
                _add(annotations, raw, split, sizes.get(raw.photo_id.casefold()))
    if not seen:
        raise InputError(f"{path} annotates no photo. Give the annotations of VRD or Visual Genome.")
    return annotations


def _annotation_files(folder: Path) -> list[Path]:
    lists = [folder / name for name in files_under(folder) if Path(name).name.lower() == "predicates.json"]
    if not lists:
        raise InputError(
            f"{folder} has no predicates.json. Give the folder that holds it, objects.json and the "
            "annotations of VRD or Visual Genome."
        )
    if len(lists) > 1 and not (lists := [file for file in lists if file.parent == folder]):
        raise InputError(f"{folder} holds several sets of annotations. Give the folder of one.")
    others = [
        file
        for file in sorted(lists[0].parent.iterdir())
        if file.suffix.lower() == ".json" and not _NOT_ANNOTATIONS.fullmatch(file.name.lower())
    ]
    if not others:
        raise InputError(f"{lists[0].parent} has no annotation file, such as annotations_train.json.")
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
    rows = csv_rows(decoded(path), path, ",")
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


def _entries(path: Path) -> Iterator[_RawPhoto | Reject]:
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


def _from_vrd(photo_id: str, relations: list[_VrdRelation]) -> _RawPhoto:
    objects = []
    for relation in relations:
        for each in (relation.subject, relation.object):
            top, bottom, left, right = each.bbox
            objects.append(_Object(each.category, (left, top, right, bottom)))
    triples = [(2 * n, 2 * n + 1, each.predicate) for n, each in enumerate(relations)]
    return _RawPhoto(photo_id, objects, triples)


def _from_genome(photo_id: str, graph: _GenomeGraph) -> _RawPhoto:
    triples = [
        (each.sub, each.obj, predicate)
        for each in graph.rels
        for predicate in (each.pred if isinstance(each.pred, list) else [each.pred])
    ]
    return _RawPhoto(photo_id, [_Object(each.cls, each.bbox) for each in graph.objs], triples)


def _add(annotations: Annotations, raw: _RawPhoto, split: str, size: tuple[float, float] | None) -> None:
    """Validate one photo's annotations and add them. Without `size`, the extent of its boxes stands in."""
    labels, predicates = annotations.labels, annotations.predicates

    def reject(reason: str, detail: str) -> None:
        annotations.rejects.append(Reject(raw.photo_id, reason, detail))

    kept: dict[_Object, int] = {}
    for each in dict.fromkeys(raw.objects):
        left, top, right, bottom = each.box
        if size:
            right, bottom = min(right, size[0]), min(bottom, size[1])
        if each.label not in labels:
            reject("unknown_label", f"objects.json has no label {each.label}")
        elif right <= max(left, 0) or bottom <= max(top, 0):
            reject("empty_box", f"{labels[each.label]} has the left, top, right and bottom {each.box}")
        else:
            kept[each] = len(kept)

    positions = {number: kept[each] for number, each in enumerate(raw.objects) if each in kept}
    relations = []
    for number, (subject, target, predicate) in enumerate(raw.triples, 1):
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
    annotations.photos.append(AnnotatedPhoto(raw.photo_id, split, width / height, objects, relations))
