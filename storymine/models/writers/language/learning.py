"""What a new language writer takes from the training stories: adapters, examples or nothing."""

from pathlib import Path

from storymine.conf.settings import Settings
from storymine.models.writers.language.examples import Library
from storymine.models.writers.language.tuning import TunedWriter, can_afford
from storymine.models.writers.language.writer import LanguageWriter
from storymine.models.writers.protocol import TrainingStories


class LearningWriter(LanguageWriter):
    @classmethod
    def create(cls, settings: Settings, stories: TrainingStories, folder: Path) -> LanguageWriter:
        language, config = settings.language, super().create(settings, stories, folder).config
        if can_afford(language.model, config.revision) if language.lora == "auto" else language.lora:
            return TunedWriter(config, settings.seed)
        kept = Library.of(stories, cls(config).notes_on).examples if language.examples else ()
        return cls(config.model_copy(update={"library": tuple(kept)}))
