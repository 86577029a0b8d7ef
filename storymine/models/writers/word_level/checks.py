"""Refusing settings that this writer cannot work with, before any job spends hours on its inputs."""

import traceback
from collections.abc import Collection

import numpy as np
import pyarrow as pa

from storymine.conf.settings import Settings
from storymine.errors import InputError
from storymine.store.arrays.matrices import from_matrices, from_matrix
from storymine.store.downloads.resources import spacy_model
from storymine.text.vocabulary import END, Vocabulary

GROUNDING_COLUMNS = frozenset({"concepts", "labels"})
"""The evidence columns whose words can support a sentence's nouns."""
_TRIAL_WIDTH = 512


def ignored_settings(settings: Settings) -> set[str]:
    return {"language"}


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
            f"model={settings.model} attends to nothing, so your network.attention would not be used. "
            "Choose a model with concepts or objects."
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
        stack = traceback.walk_tb(error.__traceback__)
        frames = [(frame, line) for frame, line in stack if frame.f_globals["__name__"] in modules]
        where = f" in {frames[-1][0].f_code.co_filename}, line {frames[-1][1]}" if frames else ""
        raise InputError(
            f"A trial step with {', '.join(paths)} failed{where}: {type(error).__name__}: {error}\n"
            "docs/extending.md has the arguments and shapes that each part must take and give."
        ) from None


def _train_and_tell(settings: Settings, columns: Collection[str]) -> None:
    """Take one training step and write two stories, on three photos of random numbers."""
    import torch

    from storymine.models.writers.word_level.design import Design

    random, vocabulary = np.random.default_rng(0).random, Vocabulary(["a", "b", "c"])
    sizes = [min(objects, settings.graphs.max_objects) for objects in (0, 2, 3)]
    photos = {
        "vector": from_matrix(random((3, _TRIAL_WIDTH))),
        "concepts": pa.array([[{"word": word, "score": 1.0} for word in text] for text in ("", "ab", "abc")]),
        "nodes": from_matrices([random((1 + size, _TRIAL_WIDTH)) for size in sizes]),
    }
    widths = dict.fromkeys(columns, _TRIAL_WIDTH)
    targets = torch.tensor([[*vocabulary.encode_concepts("abc"), END]] * 3)
    with torch.random.fork_rng(devices=[]):
        network = Design.of(settings, widths).build(vocabulary)
        batch = network.collate(photos, [2, 1]).to(network.like)
        network(batch, targets, torch.tensor([4, 4, 4]), 0.5).backward()
    for name, weight in network.named_parameters():
        if weight.requires_grad and weight.grad is None:
            raise ValueError(f"{name} takes no part in the loss, but ZeRO needs every parameter's gradient")
    network.eval().tell(batch, beam=2, max_tokens=3)
