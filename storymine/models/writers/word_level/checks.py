"""Refusing settings that this writer cannot work with, before any job spends hours on its inputs."""

import traceback
from collections.abc import Collection

from storymine.conf.settings import Settings
from storymine.errors import InputError
from storymine.store.downloads.resources import spacy_model

GROUNDING_COLUMNS = frozenset({"concepts", "labels"})
"""The evidence columns whose words can support a sentence's nouns."""
_TRIAL_WIDTH = 512


def ignored_settings(settings: Settings) -> set[str]:
    return set() if settings.network.language_model else {"network.lora_rank"}


def check(settings: Settings, columns: Collection[str]) -> None:
    if GROUNDING_COLUMNS.intersection(columns):
        spacy_model()  # the trainer tags the vocabulary's nouns
    elif settings.decoding.needs_support:
        raise InputError(
            f"model={settings.model} has no concepts or objects to ground its nouns in. "
            "Set decoding.grounding, decoding.guessing and decoding.cliches to 0."
        )
    if "attention" in settings.network.own_parts and not {"concepts", "nodes"}.intersection(columns):
        raise InputError(
            f"model={settings.model} attends to nothing, so network.attention would not be used."
        )
    if settings.network.own_parts:
        _try_own_parts(settings, columns)


def _try_own_parts(settings: Settings, columns: Collection[str]) -> None:
    from storymine.models.own_classes import own_class  # torch takes seconds to import

    paths = settings.network.own_parts.values()
    modules = {own_class(path).__module__ for path in paths}
    try:
        _train_and_tell(settings, columns)
    except Exception as error:
        frames = [
            at for at in traceback.walk_tb(error.__traceback__) if at[0].f_globals["__name__"] in modules
        ]
        where = f" in {frames[-1][0].f_code.co_filename}, line {frames[-1][1]}" if frames else ""
        raise InputError(
            f"A trial step with {', '.join(paths)} failed{where}: {type(error).__name__}: {error}\n"
            "docs/extending.md has the arguments and shapes that each part must take and give."
        ) from None


def _train_and_tell(settings: Settings, columns: Collection[str]) -> None:
    """Take one training step and write one story, on three photos of random numbers."""
    import numpy as np
    import torch

    from storymine.models.batch import Photo
    from storymine.models.writers.word_level.design import Design
    from storymine.store.downloads.hub import revision_of
    from storymine.text.vocabulary import END, Vocabulary

    random, vocabulary = np.random.default_rng(0).random, Vocabulary(["a", "b", "c"])
    words = vocabulary.encode_concepts(vocabulary.written)
    design = Design.of(
        settings, dict.fromkeys(columns, _TRIAL_WIDTH), revision_of(settings.network.language_model)
    )
    nodes = (random((1 + min(n, settings.graphs.max_objects), _TRIAL_WIDTH), np.float32) for n in (0, 2, 3))
    photos = [Photo(random(_TRIAL_WIDTH, np.float32), words[: len(each) - 1], each) for each in nodes]
    with torch.random.fork_rng(devices=[]):
        network = design.build(vocabulary)
        batch = network.collate([photos[:2], photos[2:]])
        network(batch, torch.tensor([[*words, END]] * 3), torch.tensor([4, 4, 4]), 0.5).backward()
    for name, weight in network.named_parameters():
        if weight.requires_grad and weight.grad is None:
            raise ValueError(
                f"{name} takes no part in the loss, and ZeRO needs a gradient for each parameter"
            )
    network.eval().tell(batch, beam=2, max_tokens=3)
