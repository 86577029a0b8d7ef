"""The language-model writer: how it is asked and stored."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel
from safetensors.torch import load_file

from storymine.conf.settings import Language, Settings
from storymine.hardware.device import worker_device
from storymine.models.writers.language.adapters import Adapters
from storymine.models.writers.language.checking import Check
from storymine.models.writers.language.completion import LanguageModel
from storymine.models.writers.language.drafting import Drafting
from storymine.models.writers.language.examples import Library
from storymine.models.writers.language.local_model import AdaptedModel, load_local_model
from storymine.models.writers.language.notes import Notes, photo_vectors
from storymine.models.writers.language.prompt import Example, Prompt, shipped_prompt
from storymine.models.writers.language.remote_model import RemoteModel
from storymine.models.writers.protocol import Albums, Draft, TrainingStories, Writer
from storymine.models.writers.wishes import Wishes
from storymine.store.arrays.matrices import Columns
from storymine.store.downloads.hub import kept_revision
from storymine.store.files import read_versioned
from storymine.store.weights import stored_weights, write_weights
from storymine.vision.seen.scoring import Seeing, load_scorer

FORMAT_VERSION = 1
_MOST_HEADINGS = 16
_FILE, _ADAPTERS = "language_writer.json", "adapters.safetensors"


class Config(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    language: Language
    revision: str | None
    """The revision of `language.model`."""
    prompt: Prompt
    seeing: Seeing
    """What sentences are checked with."""
    library: tuple[Example, ...] = ()
    """The user's stories from which an album's nearest examples are taken."""

    @classmethod
    def of(cls, language: Language, seeing: Seeing) -> Self:
        prompt = shipped_prompt()
        prompt = prompt if language.shipped_examples else prompt.model_copy(update={"examples": ()})
        return cls(language=language, revision=kept_revision(language.model), prompt=prompt, seeing=seeing)


class LanguageWriter(Writer):
    def __init__(self, config: Config, adapters: Adapters | None = None) -> None:
        self.config, self.adapters = config, adapters

    @classmethod
    def create(cls, settings: Settings, stories: TrainingStories, folder: Path) -> "LanguageWriter":
        """A writer that learns nothing from the stories. `LearningWriter` goes on from it."""
        return cls(Config.of(settings.language, Seeing.of(stories.extractor, settings.seen.words)))

    def describe(self) -> str | None:
        language = self.config.language
        if self.adapters or not (language.lora or language.examples):
            return None
        untrained = f"this machine is too small to train {language.model} (language.lora=true insists); "
        return untrained * bool(language.lora) + f"stories kept as examples: {len(self.config.library):,}"

    def notes_on(self, photos: Columns, sentences: Sequence[str] = ()) -> Notes:
        return Notes.of(photos, self.config.seeing, self.config.language.graphs, sentences)

    def write(self, photos: Columns, wishes: Wishes) -> Draft:
        config, notes, vectors = self.config, self.notes_on(photos), photo_vectors(photos)
        check = (
            Check(load_scorer(config.seeing), vectors)
            if config.language.check and vectors is not None
            else None
        )
        # A server's model has none of the adapters that stand in for examples.
        prompt = shipped_prompt() if wishes.endpoint and self.adapters else config.prompt
        prompt = prompt.model_copy(update={"nearest": self._library.nearest(notes, config.language.examples)})
        return Drafting(
            self._model(photos, wishes), prompt, notes, check, wishes, config.language.candidates
        ).draft()

    def refuse_unmet(self, wishes: Wishes) -> None:
        """This writer takes every kind of wish."""

    def headline(self, chapters: Sequence[str], wishes: Wishes) -> str | None:
        """The chapters' titles are given as one story, whose title is then asked for."""
        lines = chapters[:: math.ceil(len(chapters) / _MOST_HEADINGS)]
        notes, wishes = (
            Notes(None, [[line] for line in lines], {}),
            replace(wishes, required=(), mentions=(), fixed={}),
        )
        return Drafting(self._model({}, wishes), shipped_prompt(), notes, None, wishes, 1).title(list(lines))

    def predict(self, albums: Albums, seed: int, steered: bool) -> list[str]:
        """The story that `tell` gives by default, which is that of seed 0."""
        return super().predict(albums, 0, steered)

    def save(self, folder: Path) -> dict[str, Any]:
        (folder / _FILE).write_text(self.config.model_dump_json(), encoding="utf-8")
        if self.adapters:
            write_weights(stored_weights(self.adapters.weights), folder / _ADAPTERS)
        return {"has_adapters": self.adapters is not None}

    @classmethod
    def load(cls, folder: Path, config: Mapping[str, Any]) -> Self:
        adapters = Adapters(load_file(folder / _ADAPTERS)) if config["has_adapters"] else None
        return cls(Config.model_validate(read_versioned(folder / _FILE, FORMAT_VERSION)), adapters)

    @cached_property
    def _library(self) -> Library:
        return Library(self.config.library)

    def _model(self, photos: Columns, wishes: Wishes) -> LanguageModel:
        if wishes.endpoint:
            return RemoteModel(wishes.endpoint, photos["picture"].to_pylist() if "picture" in photos else [])
        model = load_local_model((self.config.language.model, self.config.revision))
        return AdaptedModel(model, self.adapters.to(worker_device())) if self.adapters else model
