"""The contents of a report, independent of its file format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Cell:
    """A table cell: its formatted text, and the unrounded numbers behind it."""

    text: str
    numbers: Mapping[str, float] = field(default_factory=dict)
    """Each number gets a CSV column, named by the header and its key. The main value's key is empty."""
    strong: bool = False
    details: Sequence[str] = ()
    """Smaller lines under the text."""

    @classmethod
    def shown(cls, value: "str | Cell") -> "Cell":
        return cls(value) if isinstance(value, str) else value

    @classmethod
    def of(cls, value: float | None, form: str = ".3f") -> "Cell":
        return cls("–") if value is None else cls(format(value, form), {"": value})


@dataclass(frozen=True)
class Table:
    name: str
    """The stem of its CSV file."""
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    """A string is plain text, such as a name that a user chose."""
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Plot:
    name: str
    """The stem of its PNG file."""
    title: str
    figure: "Figure"


@dataclass(frozen=True)
class Document:
    title: str
    notes: Sequence[str]
    parts: Sequence[Table | Plot]
    stories: Table | None = None
    """The systems' stories side by side, which only the HTML page has room for."""
