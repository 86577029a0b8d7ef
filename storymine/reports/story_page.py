"""The page that shows a story and why the model told it: one file, which needs no network."""

import hashlib
import io
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import asdict
from importlib.resources import files
from typing import Any

import numpy as np
from PIL import Image

from storymine.models.writers.protocol import Word
from storymine.reports.page import templates
from storymine.telling.explanation import ExplainedPhoto, Explanation

PHOTO_SIDE = 1024
# A pooling model weighs every concept of the album at every word, which would outgrow the photos.
SHOWN_WEIGHTS = 8
_DIGITS = 4


def story_page(explanation: Explanation) -> str:
    """The page's HTML. Its policy lets only its own style and script run, by their hashes."""
    style, script = _sources("story.css"), _sources("story_graph.js", "story_concepts.js", "story.js")
    pages = templates()
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    pages.filters["jpeg"] = _jpeg
    html = pages.get_template("story.html").render(
        story=explanation,
        sentences=["".join(word.piece for word in photo.words).strip() for photo in explanation.photos],
        guesses=[list(dict.fromkeys(_guesses(photo.words))) for photo in explanation.photos],
        contents=[_contents(photo) for photo in explanation.photos],
        style=style,
        script=script,
        digest=_digest,
    )
    # A file name that is not UTF-8 holds lone surrogates, which could not be written.
    return html.encode(errors="replace").decode()


def _contents(photo: ExplainedPhoto) -> dict[str, Any]:
    """What the script draws for a photo."""
    return {
        "words": [_word(word) for word in photo.words],
        "concepts": [asdict(concept) for concept in photo.concepts],
        "objects": [
            {
                "label": each.label,
                "score": _short(each.score),
                "box": [*map(_short, each.box)],
                "attention": None if each.attention is None else _short(each.attention),
            }
            for each in photo.objects
        ],
        "relations": [
            each._asdict() | {"score": _short(each.score)}
            for each in sorted(photo.relations, key=lambda relation: -relation.score)
        ],
        "heat_maps": {str(channel): _grid(heat) for channel, heat in photo.heat_maps.items()},
    }


def _guesses(words: Sequence[Word]) -> list[str]:
    return [word.piece.strip(" .").lower() for word in words if word.guessed]


def _word(word: Word) -> dict[str, Any]:
    weights = list(word.attention.items())
    shown, others = weights[:SHOWN_WEIGHTS], weights[SHOWN_WEIGHTS:]
    return {
        "piece": word.piece,
        "attention": [(concept, _short(weight)) for concept, weight in shown],
        "others": (len(others), _short(sum(weight for _, weight in others))),
    }


def _grid(heat: np.ndarray) -> dict[str, Any]:
    """A byte for each cell, row by row."""
    return {"width": heat.shape[1], "cells": _base64((heat * 255).round().astype(np.uint8).tobytes())}


def _jpeg(picture: Image.Image) -> str:
    reduced = picture.convert("RGB")
    reduced.thumbnail((PHOTO_SIDE, PHOTO_SIDE), Image.Resampling.LANCZOS)
    reduced.info.clear()  # Pillow would copy a comment
    file = io.BytesIO()
    reduced.save(file, "JPEG", quality=75, optimize=True)
    return _base64(file.getvalue())


def _sources(*names: str) -> str:
    folder = files("storymine.reports") / "templates"
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in names)


def _digest(source: str) -> str:
    return _base64(hashlib.sha256(source.encode()).digest())


def _base64(contents: bytes) -> str:
    return b64encode(contents).decode()


def _short(number: float) -> float:
    return round(float(number), _DIGITS)
