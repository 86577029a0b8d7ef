"""What Scene-Graph-Benchmark writes for custom photos (Tang et al., 2020)."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from storymine.errors import InputError
from storymine.readers.documents import as_labels, as_shape, as_text, read_json
from storymine.readers.graphs.predicted import Prediction, any_has, checked, numbers
from storymine.readers.names import file_beside

# INPUT.MIN_SIZE_TEST and INPUT.MAX_SIZE_TEST of its released configuration. The output does not record them.
_SHORT_SIDE, _LONG_SIDE = 600, 1000
# The keys of a graph, in the order of the fields of `Prediction`.
_FIELDS = ("bbox", "bbox_labels", "bbox_scores", "rel_pairs", "rel_labels", "rel_scores")
_ROW_WIDTHS = {"bbox": 4, "rel_pairs": 2}


class _DataInfo(BaseModel):
    idx_to_files: list[str]
    ind_to_classes: list[str]
    ind_to_predicates: list[str]


class SceneGraphBenchmark:
    tool = "Scene-Graph-Benchmark"

    def __init__(self, path: Path) -> None:
        beside = file_beside(path, r"custom_data_info\.json")
        if beside is None:
            raise InputError(
                f"{path} names no photos or labels. Put the custom_data_info.json that "
                "Scene-Graph-Benchmark wrote with it in the same folder."
            )
        if beside == path:
            raise InputError(f"{path} holds no graphs. Give custom_prediction.json, or the folder of both.")
        info = as_shape(read_json(beside), _DataInfo, str(beside))
        self.files = [path, beside]
        self.names = [as_text(name, str(beside)) for name in info.idx_to_files]
        self.labels = as_labels(info.ind_to_classes, str(beside))
        self.predicates = as_labels(info.ind_to_predicates, str(beside))
        for names in (self.labels, self.predicates):
            names.pop(0, None)  # the background

    def frame(self, width: int, height: int) -> tuple[float, float]:
        short, long = sorted((width, height))
        side = max(1, min(_SHORT_SIDE, round(_LONG_SIDE * short / long)))
        return side * width // short, side * height // short

    def read(self) -> Iterator[tuple[str, Prediction | str]]:
        path, info = self.files
        # `rel_all_scores`, most of the file, is dropped. One extra index is kept to detect surplus graphs.
        surplus = str(len(self.names))
        entries = read_json(path, frozenset([*_FIELDS, *map(str, range(len(self.names))), surplus]))
        if not isinstance(entries, dict) or not any_has(entries.values(), "bbox"):
            raise InputError(f"{path} is not Scene-Graph-Benchmark's predictions, which have `bbox`.")
        if surplus in entries:
            raise InputError(f"{path} has more graphs than {info} has photos. Use the two files of one run.")
        for number, name in enumerate(self.names):
            yield name, checked(_parse, entries.get(str(number)))


def _parse(entry: Any) -> Prediction:
    return Prediction(*(numbers(entry, key, _ROW_WIDTHS.get(key)) for key in _FIELDS))
