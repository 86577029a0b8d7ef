"""Refusing settings that this writer cannot work with, before any job runs."""

from collections.abc import Collection

from storymine.conf.settings import Settings
from storymine.errors import InputError
from storymine.store.downloads.hub import revision_of


def ignored_settings(settings: Settings) -> set[str]:
    language, always = settings.language, {"network", "text", "concepts"}
    if language.lora:
        return always
    # The seed and the share choose the stories from which examples are kept.
    fitting = {f"training.{name}" for name in type(settings.training).model_fields if name != "share"}
    return always | {"language.lora_rank"} | (fitting if language.examples else {"training", "seed"})


def check(settings: Settings, columns: Collection[str]) -> None:
    if settings.model != "seen":
        raise InputError("The language writer checks its sentences against seen words. Use --config starter.")
    revision_of(settings.language.model)  # a misspelt name is reported now, and not after the Spark jobs
