"""The page that shows a story, and on a click why the model told it: one file, which needs no network."""

import hashlib
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from storymine.models.writers.protocol import Word
from storymine.reports.page import templates
from storymine.telling.explanation import ExplainedPhoto, Explanation, SeenObject
from storymine.telling.story import Chapter

# With `concepts.scope=story`, every word has a weight for every concept of the album. All of those would take
# more space than the photos.
SHOWN_WEIGHTS = 8
_DIGITS = 4


def story_page(explanation: Explanation) -> str:
    """Render the page. Its Content Security Policy allows only its own style and script, by their hashes."""
    style, script = (
        _sources("story.css", "story_book.css"),
        _sources("story_graph.js", "story_concepts.js", "story.js"),
    )
    pages = templates()
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    pages.filters["jpeg"] = lambda picture: _base64(picture.jpeg)
    html = pages.get_template("story.html").render(
        story=explanation,
        sentences=["".join(word.piece for word in photo.words).strip() for photo in explanation.photos],
        guesses=[_guesses(photo.words) for photo in explanation.photos],
        contents=[_contents(photo) for photo in explanation.photos],
        chapters=explanation.chapters or [Chapter(None, "", tuple(range(len(explanation.photos))))],
        left_out=[(Path(each.path).name, each.detail) for each in explanation.left_out],
        style=style,
        script=script,
        digest=_digest,
    )
    # A file name that is not UTF-8 holds lone surrogates, which could not be written.
    return html.encode(errors="replace").decode()


def _contents(photo: ExplainedPhoto) -> dict[str, Any]:
    """Return the data that the page's script needs for one photo."""
    relations = sorted(photo.relations, key=lambda relation: -relation.score)
    return {
        "words": [_word(word) for word in photo.words],
        "concepts": [asdict(concept) for concept in photo.concepts],
        "objects": [_object(each) for each in photo.objects],
        "relations": [each._asdict() | {"score": _round(each.score)} for each in relations],
        "heat_maps": {str(channel): _grid(heat) for channel, heat in photo.heat_maps.items()},
    }


def _guesses(words: Sequence[Word]) -> list[str]:
    return list(dict.fromkeys(word.piece.strip(" .").lower() for word in words if word.guessed))


def _object(seen: SeenObject) -> dict[str, Any]:
    box, attention = [*map(_round, seen.box)], None if seen.attention is None else _round(seen.attention)
    return {"label": seen.label, "score": _round(seen.score), "box": box, "attention": attention}


def _word(word: Word) -> dict[str, Any]:
    weights = list(word.attention.items())
    shown, others = weights[:SHOWN_WEIGHTS], weights[SHOWN_WEIGHTS:]
    return {
        "piece": word.piece,
        "attention": [(concept, _round(weight)) for concept, weight in shown],
        "others": (len(others), _round(sum(weight for _, weight in others))),
    }


def _grid(heat: np.ndarray) -> dict[str, Any]:
    """Encode a heat map as one byte for each cell, in row-major order."""
    return {"width": heat.shape[1], "cells": _base64((heat * 255).round().astype(np.uint8).tobytes())}


def _sources(*names: str) -> str:
    folder = files("storymine.reports") / "templates"
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in names)


def _digest(source: str) -> str:
    return _base64(hashlib.sha256(source.encode()).digest())


def _base64(contents: bytes) -> str:
    return b64encode(contents).decode()


def _round(number: float) -> float:
    return round(float(number), _DIGITS)
