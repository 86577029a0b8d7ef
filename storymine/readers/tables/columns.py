"""Which column of a table plays which role, for stories, captions, predictions and references alike."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from storymine.errors import InputError
from storymine.readers.tables.flags import FLAGS

Chosen = Mapping[str, str]
"""The user's column for each role. An empty name says that the role has no column."""
Places = dict[str, list[int]]
"""The indices of each role's columns in a header. `photo1`, `photo2` and so on give a role several."""

_NUMBERED = re.compile(r"(\D+)(\d{1,4})")
_LISTED_ROLES = ("photo", "sentence", "text")
_PHOTO = (
    *(
        noun + ending
        for ending in ("path", "file", "filename", "", "name", "id", "url")
        for noun in ("photo", "image", "img", "picture", "file", "")
        if noun or ending in ("path", "file")
    ),
    "photoflickrid",
)
_SENTENCE = ("sentence", "text", "storytext", "caption", "description", "story")
_SPLIT = ("split", "set", "subset", "partition")
_FLAGS = {flag: (flag,) for flag in FLAGS}
_STORY = {
    "story": ("storyid", "story", "storyname", "storyno", "storynumber", "sequenceid"),
    "id": ("id",),
    "album": ("albumid", "album", "albumname"),
    "split": _SPLIT,
    "position": ("position", "order", "photoorder", "photoindex", "step", "seq", "index", "idx"),
}
_SCORED_ID = ("imageid", "storyid", "albumid", "album", "id", *_PHOTO, "story")
_SCORED_TEXT = ("storytextnormalized", "caption", "text", "sentence", "storytext", "story")
BY_MODEL = ("prediction", "predicted", "pred", "hypothesis", "generated", "output", "candidate")
BY_HUMAN = ("reference", "ref", "groundtruth", "gt", "gold", "target", "human")


def plain(name: str) -> str:
    """Normalise a column's name: no letter case, punctuation or plural `s`."""
    return re.sub(r"[\W_]", "", name.casefold()).removesuffix("s")


def names_photos(name: str) -> bool:
    return plain(name) in _PHOTO


def _text_names(authors: Sequence[str]) -> tuple[str, ...]:
    """List the names of a text column. Those that name the author, such as `gt_caption`, come first."""
    compounds = (name for by in authors for noun in _SCORED_TEXT for name in (by + noun, noun + by))
    return (*authors, *compounds, *_SCORED_TEXT)


@dataclass(frozen=True)
class Roles:
    """The roles that one kind of table has."""

    names: Mapping[str, Sequence[str]]
    """The usual names of each role's column. Where a header has several, the first wins."""
    needed: tuple[str, ...]
    hint: str = ""
    """What to add to the message for a table that lacks a needed role."""
    takes_option: bool = True
    """Whether `--column` applies to this kind of table."""
    chosen: Chosen = field(default_factory=dict)
    option_names: Mapping[str, str] = field(default_factory=dict)
    """What `--column` calls a role, where one command reads two kinds of table."""

    @property
    def are_scored(self) -> bool:
        """Whether the table holds predictions or references, which need no header."""
        return "text" in self.needed

    def choosing(self, chosen: Chosen | None) -> "Roles":
        """Return these roles with the user's `--column` choices.

        A role may be given by a usual name: `story_id`.
        """
        roles = {plain(name): role for role, names in reversed([*self.names.items()]) for name in names}
        roles |= {role: role for role in self.names}
        resolved = dict(self.chosen)
        for given, name in (chosen or {}).items():
            if (role := roles.get(plain(given))) is None:
                raise InputError(
                    f"--column names the role {given!r}, and the roles here are {', '.join(self.names)}. "
                    "Write --column ROLE=NAME, with the role first and your column's name second."
                )
            if not name and role in self.needed:
                raise InputError(f"The role {role} needs a column. Write --column {role}=NAME.")
            resolved[role] = name
        return replace(self, chosen=resolved)

    def places(self, header: Sequence[str]) -> Places:
        """Find each role's columns in a header: first the user's choices, then columns with a usual name."""
        free: dict[str, list[int]] = {plain(name): [place] for place, name in enumerate(header)}
        numbered = defaultdict(list)
        for name, (place,) in free.items():
            if match := _NUMBERED.fullmatch(name):
                numbered[plain(match[1])].append((int(match[2]), place))
        series = {stem: [place for _, place in sorted(members)] for stem, members in numbered.items()}
        places: Places = {}
        for role, name in self.chosen.items():
            exact = [place for place, own in enumerate(header) if own.strip() == name][:1]
            if name and (found := exact or free.get(plain(name)) or series.get(plain(name))):
                places[role] = found
        for role, names in self.names.items():
            # `id` only stands in for a story column that the user has said nothing about.
            if role in self.chosen or (role == "id" and "story" in self.chosen):
                continue
            taken = {place for found in places.values() for place in found}
            offers = free | series if role in _LISTED_ROLES else free
            for name in map(plain, names):
                if name in offers and taken.isdisjoint(offers[name]):
                    places[role] = offers[name]
                    break
        return places

    def check(self, header: Sequence[str], where: str) -> None:
        """Refuse a header that lacks a needed role, or a column that the user named."""
        places = self.places(header)
        listed = ", ".join(repr(name.strip()) for name in header[:30] if name.strip())
        for role, name in self.chosen.items():
            if name and role not in places:
                none = (
                    f", or say that there is none with --column {role}=" if role not in self.needed else "."
                )
                raise InputError(
                    f"{where} has no column {name!r} for the role {role}. Its columns are {listed}. "
                    f"Name one with --column {self.option_names.get(role, role)}=NAME{none}"
                )
        if missing := [role for role in self.needed if role not in places]:
            raise InputError(
                f"{where} has the columns {listed}, and none is known as its {' or '.join(missing)}. "
                + self.advice(missing)
            )

    def advice(self, missing: Sequence[str]) -> str:
        options = " ".join(f"--column {self.option_names.get(role, role)}=NAME" for role in missing)
        return (f"Name yours with {options}. " * self.takes_option + self.hint).strip()


ILLUSTRATED = Roles(
    {"photo": _PHOTO, "sentence": _SENTENCE, **_STORY, **_FLAGS},
    ("photo", "sentence"),
    "Stories without photos are text:PATH.",
)
TEXT_ONLY = Roles({"sentence": _SENTENCE, **_STORY}, ("sentence",))
# Flickr30k calls a caption a `comment`. In a table of stories, that is more often a remark on the row.
_CAPTION = {"photo": _PHOTO, "sentence": (*_SENTENCE, "comment"), "split": _SPLIT, **_FLAGS}
CAPTIONED = Roles(_CAPTION, ("photo", "sentence"))
KARPATHY = replace(CAPTIONED, names=_CAPTION | {"photo": ("filename", *_PHOTO), "folder": ("filepath",)})
COCO = Roles(
    {"photo": ("imageid",), "sentence": ("caption",), "story": ("id",), **_FLAGS},
    ("photo", "sentence"),
    "Is this a COCO captions file?",
)
COCO_IMAGES = Roles({"id": ("id",), "photo": ("filename",)}, ("id",), "Give each image an `id`.", False)
VIST_KEYS = {
    "story": "story_id",
    "photo": "photo_flickr_id",
    "position": "worker_arranged_photo_order",
    "album": "album_id",
    "sentence": "text",
    "original": "original_text",
    "id": "id",
}
VIST = Roles({role: (key,) for role, key in VIST_KEYS.items()}, ())
PREDICTIONS = Roles(
    {"text": _text_names(BY_MODEL), "id": _SCORED_ID},
    ("id", "text"),
    "The names `id` and `prediction` need no option.",
)
REFERENCES = Roles(
    {"text": (*_text_names(BY_HUMAN), "comment"), "id": _SCORED_ID, **_FLAGS},
    ("id", "text"),
    "The names `id` and `reference` need no option.",
    option_names={"id": "reference_id", "text": "reference"},
)


def parse_columns(options: Iterable[str]) -> dict[str, str]:
    """Read the values of `--column ROLE=NAME`."""
    chosen: dict[str, str] = {}
    for text in options:
        role, equals, name = (part.strip() for part in text.partition("="))
        if not role or not equals:
            raise InputError(f"--column takes ROLE=NAME, such as story=trip, and was given {text!r}.")
        if chosen.setdefault(role.lower(), name) != name:
            raise InputError(f"--column gives the role {role} two columns. Keep one.")
    return chosen


def parse_scored_columns(options: Iterable[str]) -> tuple[Chosen, Chosen]:
    """Read `--column` for a command that scores: the predictions' columns, and then the references'."""
    chosen = parse_columns(options)
    of_references = {
        role: chosen.pop(name) for role, name in REFERENCES.option_names.items() if name in chosen
    }
    return chosen, of_references


def describe_columns(columns: Mapping[str, Any]) -> str:
    """Describe in one line which of a table's columns were used and which were ignored."""
    used = ", ".join(f"{role}={name}" for role, name in columns["used"].items())
    return f"columns used: {used}; ignored: {', '.join(columns['ignored']) or 'none'}"


def option(role: str, name: str) -> str:
    """Return the `--column` option that gives a column a role, quoted for a shell."""
    return f"--column {shlex.quote(f'{role}={name}')}"
