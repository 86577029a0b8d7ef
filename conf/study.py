"""The schema of a study's YAML file: the trainings to run, and a paper's published figures for them."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, NonNegativeInt, PositiveInt, StringConstraints, ValidationError, model_validator

from storymine.conf import SettingsError
from storymine.conf.loading import FOLDER, describe_faults, flatten, load_settings, read_yaml, shipped
from storymine.conf.metrics import MetricName
from storymine.conf.settings import Grid, Section, Settings

Overrides = dict[str, Any]
"""Settings by their keys. A value `$key` stands for that setting of the study's base."""
Printed = Annotated[str, StringConstraints(pattern=r"^(-|\d+(\.\d+)?[%M]?)$")]
"""A figure as printed: 0.278, 35.5%, 2.10M, or - for none."""


class Size(Section):
    share: Annotated[float, Field(gt=0, le=1)]
    seeds: PositiveInt | None = None
    """How many of the study's seeds to use at this size. None uses all of them."""
    set: Overrides = {}


class Sweep(Section):
    counts: Grid[PositiveInt]
    confidences: Grid[Annotated[float, Field(gt=0, le=1)]]


class Published(Section):
    source: str
    columns: tuple[str, ...]
    rows: dict[str, tuple[Printed, ...]]

    @model_validator(mode="after")
    def _is_rectangular(self) -> Self:
        if any(len(row) != len(self.columns) for row in self.rows.values()):
            raise ValueError("every row needs one figure for each column")
        return self


class Study(Section):
    title: str
    config: str | None = None
    seeds: Grid[NonNegativeInt] = (0, 1, 2)
    variants: Annotated[dict[str, Overrides], Field(min_length=1)]
    """The first variant is the baseline that the others are tested against."""
    metric: MetricName = "meteor"
    sizes: tuple[Size, ...] = ()
    sweep: Sweep | None = None
    diversity: bool = False
    relevance: bool = False
    published: dict[str, Published] = {}
    """Published figures, by the name of the report's table that they are shown beside."""
    departures: tuple[str, ...] = ()


def studies() -> list[str]:
    return shipped("studies")


def load_study(name: str) -> Study:
    """Load a built-in study by its name, or a YAML file by its path."""
    path = (
        FOLDER / "studies" / f"{name.lower()}.yaml" if name.lower() in studies() else Path(name).expanduser()
    )
    if not path.is_file():
        raise SettingsError(f"{name!r} is neither a file nor a study. The studies: {', '.join(studies())}.")
    try:
        study = Study.model_validate(read_yaml(path))
    except ValidationError as error:
        raise SettingsError(f"{path} is not a study. {describe_faults(error)}") from None
    if study.config and (beside := Path(str(path)).parent / study.config).is_file():
        return study.model_copy(update={"config": str(beside)})
    return study


def varied(config: str | None, overrides: Sequence[str], *layers: Mapping[str, Any]) -> Settings:
    """The base settings with each layer on top."""
    base = dict(flatten(load_settings(config, overrides).model_dump(mode="json")))
    lines = list(overrides)
    for key, value in (pair for layer in layers for pair in flatten(dict(layer))):
        if isinstance(value, str) and value.startswith("$"):
            if value[1:] not in base:
                raise SettingsError(f"{key} is {value}, but there is no setting {value[1:]!r}.")
            value = base[value[1:]]
        lines.append(f"{key}={json.dumps(value, ensure_ascii=False)}")
    return load_settings(config, lines)
