"""A report as one self-contained HTML page, and the templates and image encoding that all pages share."""

import io
from base64 import b64encode
from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from storymine.reports.document import Cell, Document


def templates(trim_blocks: bool = False) -> Environment:
    """Return the Jinja environment of all pages. It escapes every value that is put into a template."""
    loader = PackageLoader("storymine.reports")
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=trim_blocks)


def small_jpeg(photo: Image.Image, side: int, quality: int) -> bytes:
    """Encode a copy of a photo, at most `side` pixels wide and high, without its metadata."""
    copy = photo.convert("RGB")
    copy.thumbnail((side, side), Image.Resampling.LANCZOS)
    copy.info.clear()  # Pillow would copy the photo's comment
    copy.save(file := io.BytesIO(), "JPEG", quality=quality, optimize=True)
    return file.getvalue()


def page(document: Document, pictures: Mapping[str, bytes]) -> str:
    """Render the report. `pictures` maps each plot's name to its PNG file's contents."""
    encoded = {name: b64encode(png).decode() for name, png in pictures.items()}
    template = templates(trim_blocks=True).get_template("report.html")
    return template.render(document=document, pictures=encoded, shown=Cell.shown)
