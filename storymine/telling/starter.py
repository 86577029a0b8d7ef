"""The starter: a storyteller that is made of pretrained networks alone, and so needs no training."""

from storymine.conf.loading import load_settings
from storymine.conf.settings import Settings
from storymine.evidence.seen import SeenWords
from storymine.models.writers.language.writer import Config, LanguageWriter
from storymine.telling.bundle import Bundle
from storymine.vision.extractor import Extractor
from storymine.vision.seen.scoring import Seeing


def starter(settings: Settings | None = None) -> Bundle:
    """Put the `starter` preset's parts together. Their networks are fetched when they are first used."""
    settings = settings or load_settings("starter")
    seeing = Seeing.of(Extractor.kept(settings.features), settings.seen.words)
    writer = LanguageWriter(Config.of(settings.language, seeing))
    return Bundle(settings.model, False, {"seen_words": SeenWords(seeing)}, "language", writer)
