"""The kinds of writer. A class is named by its import path, since planning a run must not load torch."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from storymine.conf.settings import Settings
from storymine.errors import InputError
from storymine.models.writers.language import checks as language
from storymine.models.writers.word_level import checks

if TYPE_CHECKING:
    from storymine.models.writers.protocol import Writer


@dataclass(frozen=True)
class WriterKind:
    path: str
    """The writer's class, as `package.module:Class`."""
    check: Callable[[Settings, Collection[str]], None] = lambda settings, columns: None
    """Refuses, before any job runs, settings that cannot work with the given evidence columns."""
    ignores: Callable[[Settings], set[str]] = lambda settings: set()
    """The settings that have no effect on this writer, so that changing one does not train it again."""
    networks: Callable[[Settings], list[str | None]] = lambda settings: []
    """The pretrained networks that it loads. Where one is a folder, a change to its files trains it again."""

    @property
    def writer(self) -> type["Writer"]:
        return resolve_name(self.path)


WRITERS = {
    "word_level": WriterKind(
        "storymine.models.writers.word_level.writer:WordLevelWriter",
        checks.check,
        checks.ignored_settings,
    ),
    "language": WriterKind(
        "storymine.models.writers.language.learning:LearningWriter",
        language.check,
        language.ignored_settings,
        lambda settings: [settings.language.model],
    ),
}


def chosen_writer(settings: Settings) -> str:
    return settings.writer or ("language" if settings.model == "seen" else "word_level")


def writer_kind(name: str) -> WriterKind:
    if name not in WRITERS:
        raise InputError(f"This release has no writer {name!r}. It has: {', '.join(WRITERS)}.")
    return WRITERS[name]
