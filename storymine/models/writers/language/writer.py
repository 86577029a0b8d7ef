"""The language-model writer: how it is created, asked and stored. It has no weights of its own."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from storymine.conf.settings import Language, Settings
from storymine.models.writers.language.completion import LanguageModel
from storymine.models.writers.language.drafting import Drafting
from storymine.models.writers.language.local_model import load_local_model
from storymine.models.writers.language.prompt import Prompt, shipped_prompt
from storymine.models.writers.language.remote_model import RemoteModel
from storymine.models.writers.protocol import Albums, Draft, TrainingStories, Writer
from storymine.models.writers.wishes import Wishes
from storymine.store.arrays.matrices import Columns, to_matrix
from storymine.store.downloads.hub import revision_of
from storymine.store.files import read_versioned
from storymine.vision.seen.scoring import Seeing, load_scorer

FORMAT_VERSION = 1
_FILE = "language_writer.json"


class Config(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    language: Language
    revision: str | None
    """The revision of `language.model`."""
    prompt: Prompt
    seeing: Seeing
    """What sentences are checked with."""


@dataclass
class LanguageWriter(Writer):
    config: Config

    @classmethod
    def of(cls, settings: Settings, seeing: Seeing, revision: str | None) -> Self:
        return cls(
            Config(language=settings.language, revision=revision, prompt=shipped_prompt(), seeing=seeing)
        )

    @classmethod
    def create(cls, settings: Settings, stories: TrainingStories, folder: Path) -> Self:
        return cls.of(
            settings, Seeing.of(stories.extractor, settings.seen.words), revision_of(settings.language.model)
        )

    def write(self, photos: Columns, wishes: Wishes) -> Draft:
        config = self.config
        model: LanguageModel
        if wishes.endpoint:
            model = RemoteModel(wishes.endpoint, photos["picture"].to_pylist() if "picture" in photos else [])
        else:
            model = load_local_model((config.language.model, config.revision))
        concepts = [[each["word"] for each in rows] for rows in photos["concepts"].to_pylist()]
        evidence = load_scorer(config.seeing), to_matrix(photos["vector"]), concepts
        return Drafting(
            model, config.prompt, *evidence, wishes, config.language.candidates, config.language.check
        ).draft()

    def predict(self, albums: Albums, seed: int, steered: bool) -> list[str]:
        """The story that `tell` gives by default, which is that of seed 0."""
        return super().predict(albums, 0, steered)

    def save(self, folder: Path) -> dict[str, Any]:
        (folder / _FILE).write_text(self.config.model_dump_json(), encoding="utf-8")
        return {}

    @classmethod
    def load(cls, folder: Path, config: Mapping[str, Any]) -> Self:
        return cls(Config.model_validate(read_versioned(folder / _FILE, FORMAT_VERSION)))
