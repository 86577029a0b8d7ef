"""A story with all that the model saw and attended to while it wrote."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path

import numpy as np

from storymine.albums.album import LeftOut
from storymine.evidence.protocol import Findings, Row
from storymine.models.writers.protocol import Sentence, Word
from storymine.rules.weighted import Reason
from storymine.telling.story import Chapter
from storymine.vision.pictures import Picture
from storymine.vision.scene_graph import Relation


@dataclass(frozen=True)
class Concept:
    """A concept word and its best rule.

    `antecedent_count` training photos had the rule's channels, and `count` of those had the word.
    """

    word: str
    confidence: float
    """The rule's confidence or, where scores are calibrated, the score from all the rules that fired."""
    count: int
    antecedent_count: int
    channels: tuple[int, ...]
    reasons: tuple[Reason, ...] = ()
    """The weighted rules that added most to the score. `confidence` is then the sum of all that fired."""
    named_by: str | None = None
    """The class or object whose name contains the word, if the score came from there and not from a rule."""
    channel_names: tuple[str, ...] = ()
    """The seen word of each channel, for a rule over seen words."""

    @classmethod
    def of(cls, row: Row) -> "Concept":
        reasons = row.get("reasons", ())
        channels = tuple(reason.channel for reason in reasons) or tuple(row["antecedent"])
        counts = row["count"], row["antecedent_count"]
        return cls(
            row["word"],
            row["score"],
            *counts,
            channels,
            reasons,
            row.get("named_by"),
            tuple(row.get("channel_names", ())),
        )


@dataclass(frozen=True)
class SeenObject:
    label: str
    score: float
    box: tuple[float, ...]
    """Left, top, right and bottom, as fractions of the upright photo."""
    attention: float | None
    """None for a model that reads only the graph's global node."""


@dataclass(frozen=True)
class ExplainedPhoto:
    name: str
    picture: Picture
    words: Sequence[Word]
    concepts: list[Concept]
    objects: list[SeenObject]
    relations: list[Relation]
    heat_maps: dict[int, np.ndarray]
    """The result of `Backbone.heat_maps` for each channel of the concepts' rules."""

    @classmethod
    def of(cls, found: Findings, sentence: Sentence) -> "ExplainedPhoto":
        assert found.picture
        concepts = list(map(Concept.of, found.concepts))
        channels = sorted({channel for concept in concepts for channel in concept.channels})
        weights = zip(found.objects, chain(sentence.object_attention, repeat(None)), strict=False)
        return cls(
            name=Path(found.name).name,  # a page that is passed on must not show the user's folders
            picture=found.picture,
            words=sentence.words,
            concepts=concepts,
            objects=[SeenObject(x["label"], x["score"], tuple(x["box"]), weight) for x, weight in weights],
            relations=[Relation(**each) for each in found.relations],
            heat_maps=found.heat_maps(channels) if channels else {},
        )


@dataclass(frozen=True)
class Explanation:
    model: str
    photos: list[ExplainedPhoto]
    alternatives: tuple[str, ...]
    has_concepts: bool
    graphs: str | None
    """Where the scene graphs came from. None for a model without them."""
    notes: list[str]
    title: str | None = None
    chapters: Sequence[Chapter] = ()
    """Empty stands for one chapter with all the photos."""
    left_out: Sequence[LeftOut] = ()
    about: str | None = None
    warning: str | None = None
    """A note that every reader must see."""
