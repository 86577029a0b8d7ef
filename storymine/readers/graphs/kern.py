"""The pickle of predictions that KERN's `eval_rels.py -cache` writes (Chen et al., 2019)."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from storymine.errors import InputError
from storymine.readers.documents import as_labels, as_shape, as_text, decoded, read_json
from storymine.readers.graphs.pickles import read_pickle
from storymine.readers.graphs.predicted import Prediction, any_has, checked, numbers
from storymine.readers.names import file_beside

# KERN runs at a longest side of 592 pixels, but scales its boxes to this side before it saves them.
_LONGEST_SIDE = 1024


class Kern:
    tool = "KERN"

    def __init__(self, path: Path) -> None:
        own_list = file_beside(path, rf"{re.escape(path.stem)}([._-]ids)?\.(txt|json)")
        ids = own_list or file_beside(path, r"((photo|image)_)?ids\.(txt|json)")
        if ids is None:
            raise InputError(
                f"KERN's output names no photos. Put photo_ids.txt beside {path}, with one photo's id or "
                "file name a line, in the order that KERN saw them."
            )
        dicts = file_beside(path, r"VG-SGG-dicts.*\.json")
        if dicts is None:
            raise InputError(
                f"KERN's output names no labels. Put the VG-SGG-dicts.json that it ran with beside {path}."
            )
        self.files = [path, ids, dicts]
        self.names = _ids(ids)
        self.labels, self.predicates = _names(dicts, "idx_to_label"), _names(dicts, "idx_to_predicate")

    def frame(self, width: int, height: int) -> tuple[float, float]:
        scale = _LONGEST_SIDE / max(width, height)
        return width * scale, height * scale

    def read(self) -> Iterator[tuple[str, Prediction | str]]:
        path, ids, _ = self.files
        entries = read_pickle(path)
        if not isinstance(entries, list) or not any_has(entries, "pred_boxes"):
            raise InputError(f"{path} is not KERN's list of predictions, which have `pred_boxes`.")
        if len(entries) != len(self.names):
            raise InputError(
                f"{path} has {len(entries):,} graphs, and {ids} has {len(self.names):,} photos. "
                "List one photo for each graph, in the same order."
            )
        for name, entry in zip(self.names, entries, strict=True):
            yield name, checked(self._parse, entry)

    def _parse(self, entry: Any) -> Prediction:
        # Column 0 is the score of there being no relation.
        scores = numbers(entry, "rel_scores", 1 + max(self.predicates))[:, 1:]
        return Prediction(
            boxes=numbers(entry, "pred_boxes", 4),
            labels=numbers(entry, "pred_classes"),
            scores=numbers(entry, "obj_scores"),
            pairs=numbers(entry, "pred_rel_inds", 2),
            predicates=1 + scores.argmax(axis=1),
            predicate_scores=scores.max(axis=1),
        )


def _ids(path: Path) -> list[str]:
    if path.suffix.lower() == ".json":
        return [as_text(each, str(path)) for each in as_shape(read_json(path), list[Any], str(path))]
    return list(filter(None, map(str.strip, decoded(path).split("\n"))))


def _names(path: Path, key: str) -> dict[int, str]:
    """Read one of the two vocabularies in VG-SGG-dicts.json, without number 0, which is the background."""
    document = read_json(path)
    given = document.get(key, {}) if isinstance(document, dict) else {}
    names = {number: name for number, name in as_labels(given, f"{path}, {key}").items() if number > 0}
    if not names:
        raise InputError(f'{path} has no "{key}". Use the VG-SGG-dicts.json that KERN ran with.')
    return names
