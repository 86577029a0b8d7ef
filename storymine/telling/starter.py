"""The starter: a storyteller that is made of pretrained networks alone, and so needs no training."""

from storymine.conf.loading import load_settings
from storymine.conf.settings import Settings
from storymine.evidence.cnn import CnnVector
from storymine.evidence.seen import SeenWords
from storymine.models.writers.language.writer import LanguageWriter
from storymine.store.downloads.hub import kept_revision
from storymine.telling.bundle import Bundle
from storymine.vision.extractor import Extractor
from storymine.vision.seen.scoring import Seeing

_WIDTH = 768
"""The width of the preset's image-text embeddings."""


def starter(settings: Settings | None = None) -> Bundle:
    """Put the `starter` preset's parts together. Their networks are fetched when they are first used."""
    settings = settings or load_settings("starter")
    backbone, size = settings.features.backbone, settings.features.size
    extractor = Extractor(
        backbone=backbone, revision=kept_revision(backbone), size=size, reduced_decoding=True
    )
    seeing = Seeing.of(extractor, settings.seen.words)
    writer = LanguageWriter.of(settings, seeing, kept_revision(settings.language.model))
    evidence = {"cnn": CnnVector(extractor, _WIDTH), "seen_words": SeenWords(seeing)}
    return Bundle(settings.model, False, evidence, "language", writer)
