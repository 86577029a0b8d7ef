"""A report as one self-contained HTML page, and the templates that all pages share."""

from base64 import b64encode
from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined

from storymine.reports.document import Cell, Document


def templates(trim_blocks: bool = False) -> Environment:
    """Return the Jinja environment of all pages. It escapes every value that is put into a template."""
    loader = PackageLoader("storymine.reports")
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=trim_blocks)


def page(document: Document, pictures: Mapping[str, bytes]) -> str:
    """Render the report. `pictures` maps each plot's name to its PNG file's contents."""
    encoded = {name: b64encode(png).decode() for name, png in pictures.items()}
    template = templates(trim_blocks=True).get_template("report.html")
    return template.render(document=document, pictures=encoded, shown=Cell.shown)
