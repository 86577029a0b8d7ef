"""A word's rules, their photos and their channels' masks (VSCMR, Figures 5 and 6), as one HTML file."""

import io
from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from PIL import Image

from storymine.reports.page import templates
from storymine.rules.rule_set import Channels
from storymine.rules.support import Support, TrainingPhoto
from storymine.store.files import write_output

PICTURE_SIDE = 400
_MASK_SIDE = 240


@dataclass(frozen=True)
class Picture:
    image: Image.Image
    heat_maps: dict[int, np.ndarray]
    """As `Backbone.heat_maps` gives them. Empty without a backbone."""


@dataclass(frozen=True)
class WordRules:
    """A word's best rules, with their supporting photos."""

    word: str
    total: int
    """The number of rules for the word."""
    channels: Channels
    supports: list[Support]
    pictures: dict[TrainingPhoto, Picture]
    notes: list[str]


def write_rule_page(explanation: WordRules, path: Path) -> None:
    template = templates(trim_blocks=True).get_template("rule.html")
    page = template.render(explanation=explanation, address=_data_uri, coloured=_coloured, masked=masked)
    write_output(path, page.encode(errors="replace"))


def masked(photo: Image.Image, heat: np.ndarray) -> Image.Image:
    """Darken the photo where the channel is inactive, as in the lower row of VSCMR's Figure 6."""
    small = photo.copy()
    small.thumbnail((_MASK_SIDE, _MASK_SIDE))
    mask = Image.fromarray((255 * heat).astype(np.uint8)).resize(small.size, Image.Resampling.BICUBIC)
    return Image.composite(small, Image.new("RGB", small.size), mask)


def _coloured(heat: np.ndarray) -> Image.Image:
    return Image.fromarray(colormaps["inferno"](heat, bytes=True)[..., :3])


def _data_uri(image: Image.Image, kind: str = "jpeg") -> str:
    image.info.clear()  # Pillow would copy a photo's comment
    image.save(file := io.BytesIO(), kind)
    return f"data:image/{kind};base64,{b64encode(file.getvalue()).decode()}"
