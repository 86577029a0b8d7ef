"""A finished story, as Python returns it and as a JSON document."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from storymine.albums.album import LeftOut


@dataclass(frozen=True)
class Chapter:
    title: str | None
    story: str
    photos: tuple[int, ...]
    """Indices, from 0, into the story's photos and sentences."""


@dataclass(frozen=True)
class Story:
    """Each field up to `objects` has one entry for each photo, in the story's order."""

    photos: tuple[str, ...]
    """Their paths, or "Photo 1" and so on for those given as bytes or images."""
    sentences: tuple[str, ...]
    tokens: tuple[tuple[str, ...], ...]
    """The sentences as the decoder wrote them, and as they are scored."""
    concepts: tuple[tuple[str, ...], ...]
    """The words that rules inferred, the best score first, or else the seen words."""
    objects: tuple[tuple[str, ...], ...]
    """The labels of the scene graph's objects, the most confident first."""
    alternatives: tuple[str, ...]
    """Other whole stories."""
    notes: tuple[str, ...]
    """How a folder was ordered, which of its files were skipped, and which wishes were not met."""
    guesses: tuple[tuple[str, ...], ...] = ()
    """For each photo, the nouns of its sentence that nothing seen in the photo supports."""
    title: str | None = None
    """None from a writer that gives no titles."""
    chapters: tuple[Chapter, ...] = ()
    """A short album is one chapter."""
    left_out: tuple[LeftOut, ...] = ()
    direction: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """The options that a redo keeps unless it is given others."""

    @property
    def text(self) -> str:
        return " ".join(self.sentences)

    def as_json(self) -> dict[str, Any]:
        """The document that `previous` and `--from` read. `tell --json` prints it with further keys."""
        rows = zip(self.photos, self.sentences, self.concepts, self.objects, self.guesses, strict=True)
        return {
            "story": self.text,
            "title": self.title,
            "photos": [
                {
                    "path": path,
                    "sentence": sentence,
                    "concepts": [*concepts],
                    "objects": [*objects],
                    "guesses": [*guesses],
                }
                for path, sentence, concepts, objects, guesses in rows
            ],
            "chapters": [{"title": x.title, "story": x.story, "photos": [*x.photos]} for x in self.chapters],
            "left_out": [each._asdict() for each in self.left_out],
            "alternatives": [*self.alternatives],
            "notes": [*self.notes],
            "direction": dict(self.direction),
        }
