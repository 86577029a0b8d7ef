"""The record that every reader of another tool's scene graphs returns, and its conversion to a table row."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from storymine.readers.corpus import Reject

MAX_OBJECTS = 100
MAX_RELATIONS = 1000
# Tools clip boxes to their frame, up to rounding. A box beyond this means a photo of another shape or size.
_FRAME_SLACK = 1.05


class Prediction(NamedTuple):
    """One photo's graph, with the tool's own label numbers and pixel coordinates."""

    boxes: np.ndarray
    """[objects, 4]: left, top, right and bottom, in pixels of the tool's frame."""
    labels: np.ndarray
    scores: np.ndarray
    pairs: np.ndarray
    """[relations, 2]: the positions of the subject and the object."""
    predicates: np.ndarray
    predicate_scores: np.ndarray


class Predictions(Protocol):
    tool: str
    files: list[Path]
    """Every file that the graphs are read from. The first holds the predictions."""
    names: list[str]
    """The name of each graph's photo."""
    labels: dict[int, str]
    predicates: dict[int, str]

    def frame(self, width: int, height: int) -> tuple[float, float]:
        """Return the width and height that the tool's boxes refer to, for a photo stored at this size."""

    def read(self) -> Iterator[tuple[str, Prediction | str]]:
        """Yield each photo's name with its graph, or with the reason why the graph cannot be read."""


class Graph(NamedTuple):
    """A row of `imported_graphs`."""

    photo_id: str
    objects: list[dict[str, Any]]
    relations: list[dict[str, Any]]


def any_has(entries: Iterable[Any], key: str) -> bool:
    """Whether any entry is a dict with this key, which identifies the tool that wrote a file."""
    return any(isinstance(entry, dict) and key in entry for entry in entries)


def numbers(entry: Any, key: str, width: int | None = None) -> np.ndarray:
    """Read a field of a graph as finite floats, [rows] or [rows, width].

    A malformed one raises ValueError.
    """
    if not isinstance(entry, dict) or key not in entry:
        raise ValueError(f"it has no {key}")
    try:
        array = np.asarray(entry[key], dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"its {key} is not an array of numbers") from None
    row = (width,) if width else ()
    if array.size and (not array.ndim or array.shape[1:] != row):
        raise ValueError(f"its {key} has the shape {array.shape}, and each row needs {width or 1} values")
    if not np.isfinite(array).all():
        raise ValueError(f"its {key} holds NaN or infinity")
    return array.reshape(-1, *row)


def checked(parse: Callable[[Any], Prediction], entry: Any) -> Prediction | str:
    """Return the graph that `parse` reads from `entry`, or a description of what is wrong with it."""
    try:
        graph = parse(entry)
    except ValueError as error:
        return str(error)
    if not len(graph.boxes) == len(graph.labels) == len(graph.scores):
        return "its boxes, labels and scores differ in number"
    if not len(graph.pairs) == len(graph.predicates) == len(graph.predicate_scores):
        return "its pairs, predicates and scores differ in number"
    if not np.isin(graph.pairs, np.arange(len(graph.boxes))).all():
        return "a relation names an object that it does not have"
    return graph


def as_graph(
    photo_id: str, prediction: Prediction, source: Predictions, size: tuple[int, int], orientation: int
) -> tuple[Graph | None, list[Reject]]:
    """Convert a prediction to a row with its highest-scoring objects and relations, and list the rejects.

    `size` is that of the upright photo. The tool ignored the EXIF `orientation`, so the boxes are turned
    here.
    """
    frame = source.frame(*(size[::-1] if orientation in (5, 6, 7, 8) else size))
    boxes = prediction.boxes / (*frame, *frame)
    if (boxes > _FRAME_SLACK).any():
        detail = (
            f"its boxes reach {prediction.boxes[:, 2].max():.0f} x {prediction.boxes[:, 3].max():.0f}, "
            f"and {source.tool} sees this photo as {frame[0]:.0f} x {frame[1]:.0f}"
        )
        return None, [Reject(photo_id, "graph_outside_photo", detail)]
    boxes = _upright(boxes.clip(0, 1), orientation).tolist()

    rejects = []
    objects: list[dict[str, Any]] = []
    positions = np.full(len(boxes), -1)
    for at in np.argsort(-prediction.scores, kind="stable"):
        left, top, right, bottom = boxes[at]
        if (label := source.labels.get(prediction.labels[at])) is None:
            detail = f"object {at} has the label {prediction.labels[at]:g}"
            rejects.append(Reject(photo_id, "unknown_label", detail))
        elif right <= left or bottom <= top:
            detail = f"object {at} is at {prediction.boxes[at].tolist()}"
            rejects.append(Reject(photo_id, "empty_box", detail))
        elif len(objects) < MAX_OBJECTS:
            positions[at] = len(objects)
            objects.append({"label": label, "score": float(prediction.scores[at]), "box": boxes[at]})

    pairs = positions[prediction.pairs.astype(int)]
    named = np.isin(prediction.predicates, list(source.predicates))
    for at in np.flatnonzero(~named):
        detail = f"relation {at} has the predicate {prediction.predicates[at]:g}"
        rejects.append(Reject(photo_id, "unknown_label", detail))
    order = np.argsort(-prediction.predicate_scores, kind="stable")
    kept = order[(named & (pairs >= 0).all(axis=1))[order]][:MAX_RELATIONS]
    columns = (pairs[kept], prediction.predicates[kept], prediction.predicate_scores[kept])
    relations = [
        {"subject": pair[0], "object": pair[1], "label": source.predicates[predicate], "score": score}
        for pair, predicate, score in zip(*(column.tolist() for column in columns), strict=True)
    ]
    return Graph(photo_id, objects, relations), rejects


def _upright(boxes: np.ndarray, orientation: int) -> np.ndarray:
    """Turn boxes, as fractions, from the stored photo to the upright one.

    Each of EXIF's eight orientations is a combination of a transposition and two flips.
    """
    left, top, right, bottom = boxes.T
    if orientation in (5, 6, 7, 8):
        left, top, right, bottom = top, left, bottom, right
    if orientation in (2, 3, 6, 7):
        left, right = 1 - right, 1 - left
    if orientation in (3, 4, 7, 8):
        top, bottom = 1 - bottom, 1 - top
    return np.stack([left, top, right, bottom], axis=1)
