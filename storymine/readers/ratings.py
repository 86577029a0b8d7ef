"""The two files of a pairwise rating: the researcher's key, and the answers that a rater saves."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import AwareDatetime, BaseModel, Field, PositiveInt, StringConstraints

from storymine.errors import InputError
from storymine.readers.documents import as_shape, read_json
from storymine.readers.names import files_under
from storymine.store.files import read_versioned

FORMAT_VERSION = 1
KEY_KIND = "storymine rating key"
ANSWERS_KIND = "storymine rating answers"

Criterion = Literal["relevance", "expressiveness", "concreteness"]
CRITERIA: tuple[Criterion, ...] = get_args(Criterion)
Choice = Literal["first", "second", "tie"]
PageId = Annotated[str, StringConstraints(pattern="^[0-9a-f]{12}$")]


class Placement(BaseModel, frozen=True):
    sequence: str
    first: Literal[0, 1]
    """Which of the key's systems wrote the story that is shown first."""


class Key(BaseModel, frozen=True):
    kind: str = KEY_KIND
    format_version: int = FORMAT_VERSION
    page: PageId
    systems: tuple[str, str]
    seed: int
    placements: Annotated[list[Placement], Field(min_length=1)]
    """One for each photo sequence, in the page's order."""


class Answers(BaseModel, frozen=True):
    page: PageId
    rater: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    saved: AwareDatetime
    choices: dict[PositiveInt, dict[Criterion, Choice]]
    """The choices by the sequence's number on the page, from 1. Unanswered questions are absent."""


def read_key(path: Path) -> Key:
    if (stored := _read_kind(path, KEY_KIND)) is None:
        raise InputError(f"{path} is not the key of a rating page. `storymine rate export` writes one.")
    return as_shape(stored, Key, str(path))


def read_answers(paths: Sequence[Path]) -> tuple[dict[Path, Answers], list[Path]]:
    """Return the answers in the given files and folders, and a list of the other files in those folders.

    A damaged JSON file is always an error, even inside a folder, since it may hold a rater's answers.
    """
    answers, others = {}, []
    for path in paths:
        if path.is_dir():
            for file in (path / name for name in files_under(path)):
                if ".json" in file.name.lower() and (found := _read_answers(file)):
                    answers[file] = found
                else:
                    others.append(file)
        elif path.suffix.lower() != ".html" and (found := _read_answers(path)):
            answers[path] = found
        else:
            raise InputError(
                f"{path} is not a rater's answers. Give the files that the page's Save button wrote, "
                "and name a key with --key."
            )
    if not answers:
        raise InputError(f"No rater's .json file is in {', '.join(map(str, paths))}.")
    return answers, others


def _read_answers(path: Path) -> Answers | None:
    stored = _read_kind(path, ANSWERS_KIND)
    return as_shape(stored, Answers, str(path)) if stored else None


class _Versioned(BaseModel, strict=True):
    format_version: int


def _read_kind(path: Path, kind: str) -> dict[str, Any] | None:
    """Return the file's JSON, or None if its `kind` differs.

    People pass these files on, so all is validated.
    """
    stored = read_json(path)
    if not isinstance(stored, dict) or stored.get("kind") != kind:
        return None
    as_shape(stored, _Versioned, str(path))
    return read_versioned(path, FORMAT_VERSION)
