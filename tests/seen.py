"""A starter that is quick to test: the real image-text model, a few words and the smallest chat model."""

import io
from dataclasses import replace
from functools import cache

from PIL import Image, ImageDraw

from storymine.conf.loading import load_settings
from storymine.evidence.seen import SeenWords
from storymine.telling.starter import starter

SMALL_WRITER = "HuggingFaceTB/SmolLM2-135M-Instruct"
_KEPT = {
    "a house",
    "a kite",
    "a sailboat",
    "a dog",
    "hot dogs",
    "a cake",
    "a birthday cake",
    "a beach",
    "a lake",
}
_KEPT |= {"a wedding", "a boat trip", "a groom", "smiling", "blowing out candles", "candles"}


@cache
def small_starter():
    bundle = starter(load_settings("starter", [f"language.model={SMALL_WRITER}"]))
    config = bundle.writer.config
    entries = [
        x for x in config.seeing.vocabulary.entries if x.phrase in _KEPT or x.kind in ("people", "pictures")
    ]
    vocabulary = type(config.seeing.vocabulary)(
        entries=entries, contradictions=config.seeing.vocabulary.contradictions
    )
    seeing = config.seeing.model_copy(update={"vocabulary": vocabulary})
    writer = type(bundle.writer)(config.model_copy(update={"seeing": seeing}))
    return replace(bundle, evidence={"seen_words": SeenWords(seeing)}, writer=writer)


def drawn(subject):
    """A PNG of a "house" on the left of a lawn, a "sailboat", a "page" of text, or plain "black"."""
    picture = Image.new("RGB", (320, 240), {"page": "white", "black": "black"}.get(subject, "skyblue"))
    draw = ImageDraw.Draw(picture)
    if subject == "house":
        draw.rectangle((0, 180, 320, 240), "green")
        draw.rectangle((20, 110, 140, 195), "wheat", "black")
        draw.polygon([(8, 110), (80, 50), (152, 110)], "firebrick")
        draw.rectangle((68, 145, 92, 195), "saddlebrown")
        for left in (32, 104):
            draw.rectangle((left, 125, left + 24, 150), "lightblue", "black")
    elif subject == "sailboat":
        draw.rectangle((0, 170, 320, 240), "navy")
        draw.polygon([(90, 160), (230, 160), (205, 190), (115, 190)], "saddlebrown")
        draw.polygon([(163, 30), (163, 152), (228, 152)], "white")
        draw.polygon([(157, 50), (157, 152), (100, 152)], "white")
    elif subject == "page":
        for top in range(10, 230, 11):
            draw.text(
                (12, top), "The committee met on Tuesday and agreed to the minutes of the last one.", "black"
            )
    picture.save(file := io.BytesIO(), "PNG")
    return file.getvalue()
