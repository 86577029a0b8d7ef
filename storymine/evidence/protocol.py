"""What an evidence source is given, what it finds, and the methods that it must have."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
import pyarrow as pa
from PIL import Image

from storymine.conf.settings import Settings
from storymine.store.arrays.matrices import Columns
from storymine.store.workspace import Workspace
from storymine.vision.extractor import Extractor
from storymine.vision.pictures import Picture

Row = dict[str, Any]
Decode = Callable[[int | None], Image.Image]
"""Decodes a photo with at least this many pixels on its shorter side, or in full for None."""


@dataclass
class Findings:
    """What the sources have found in one photo, for display beside its sentence."""

    name: str
    picture: Picture | None = None
    concepts: list[Row] = field(default_factory=list)
    """Rows of `schemas.CONCEPT`. One may also have `reasons`, or say what it was `named_by`."""
    objects: list[Row] = field(default_factory=list)
    """Each has a `label`, a `score` and a `box`."""
    relations: list[Row] = field(default_factory=list)
    heat_maps: Callable[[Sequence[int]], dict[int, np.ndarray]] = field(default=lambda channels: {})
    """Computes where in the photo some channels of its vector fire."""


class TrainingTables(Protocol):
    """The tables that a training reads, each named by its stage and at the version that the run records."""

    settings: Settings
    workspace: Workspace
    datasets: tuple[str, ...]
    """The data sets that are trained on or scored."""

    @property
    def relation_model(self) -> str:
        """The URI of the classifier that gave the scene graphs their relations."""

    def read(self, stage: str, dataset: str = "") -> pa.Table: ...

    def first(self, stage: str, dataset: str, column: str) -> Any:
        """A column's value in any one row, or None if the data set has no rows."""

    def extractor(self, dataset: str) -> Extractor | None:
        """The network that made a data set's vectors. None if they were imported without naming it.

        For a data set without photos, it is the network that the model will see photos with.
        """


class EvidenceSource(Protocol):
    """A source gives the same columns from its stage's table, in training, as from a raw photo, in `tell`."""

    @classmethod
    def from_tables(cls, tables: TrainingTables) -> Self:
        """Gather all that the source needs to work without the workspace."""
        return cls()

    @staticmethod
    def column(name: str, rows: pa.RecordBatch) -> pa.Array:
        """One of the source's columns, from some rows of the table that its kind names for it."""
        return rows[name]

    def shrink(self, decode: Decode) -> Any:
        """Reduce one photo to what `observe` needs, so that an album is never in memory at full size."""

    def observe(self, shrunk: Sequence[Any], earlier: Columns, findings: Sequence[Findings]) -> Columns:
        """The source's columns for one album. It also adds its reasons to each photo's `findings`.

        `earlier` has the columns of the sources before it.
        """

    def origin_of(self, word: str) -> str | None:
        """How the source can give a word without any rule, as a phrase that follows "it is"."""
        return None

    def tags(self) -> dict[str, str]:
        """Facts about the source's origin, for reports and the registry."""
        return {}

    def figures(self) -> dict[str, float]:
        """Numbers about the source, which are logged to MLflow."""
        return {}

    def save(self, folder: Path) -> dict[str, Any]:
        """Write any data files, and return the JSON configuration that the model's manifest will hold."""
        return {}

    @classmethod
    def load(cls, folder: Path, config: Mapping[str, Any]) -> Self:
        return cls()
