"""The pictures of the built-in sample: one large thing in a simple landscape."""

import math
from collections.abc import Callable
from random import Random
from typing import NamedTuple

from PIL import Image, ImageColor, ImageDraw

SIDE = 192
_OVERSAMPLING = 2
_WOOD, _GLASS, _DARK, _LEAF, _CREAM = "#7a4f2d", "#d6f0ff", "#2b2d3a", "#2f7d3b", "#fffaf0"

COLOURS = {"red": "#e0393e", "yellow": "#f7c52b", "blue": "#2563d9", "purple": "#9347c4", "orange": "#f58220"}


class Scenery(NamedTuple):
    sky: str
    horizon: str
    hills: str
    ground: str
    sun: str


SCENERY = {
    "beach": Scenery("#7cc8f2", "#e2f5fd", "#48b5cf", "#f3dfae", "#fff3b0"),
    "meadow": Scenery("#9ad4f5", "#eefaf0", "#a5d48a", "#86c56a", "#fff3b0"),
    "snow": Scenery("#b4c3d6", "#e3eaf2", "#cfdbe8", "#f8fbff", "#ffffff"),
    "desert": Scenery("#f8c9a0", "#fdeed3", "#d9a877", "#e8c08a", "#fffbe6"),
}


class _Pen:
    """Draws outlined shapes in a square from -1 to 1, with y downwards."""

    def __init__(self, draw: ImageDraw.ImageDraw, x: float, y: float, radius: float, mirrored: bool) -> None:
        self._draw, self._x, self._y, self._radius = draw, x, y, radius
        self._across = -radius if mirrored else radius

    def _points(self, xy: tuple[float, ...]) -> list[tuple[float, float]]:
        pairs = zip(xy[::2], xy[1::2], strict=True)
        return [(self._x + x * self._across, self._y + y * self._radius) for x, y in pairs]

    def line(self, colour: str, *xy: float, width: int = 3) -> None:
        self._draw.line(self._points(xy), fill=colour, width=width, joint="curve")

    def shape(self, colour: str, *xy: float) -> None:
        self._draw.polygon(self._points(xy), fill=colour)
        self.line(_DARK, *xy, *xy[:4])

    def box(self, colour: str, left: float, top: float, right: float, bottom: float) -> None:
        self.shape(colour, left, top, right, top, right, bottom, left, bottom)

    def oval(self, colour: str, x: float, y: float, across: float, down: float | None = None) -> None:
        down = down or across
        (x0, y0), (x1, y1) = self._points((x - across, y - down, x + across, y + down))
        self._draw.ellipse((min(x0, x1), y0, max(x0, x1), y1), fill=colour, outline=_DARK, width=3)


def _house(pen: _Pen, colour: str) -> None:
    pen.box(_WOOD, 0.4, -0.85, 0.6, -0.3)
    pen.box(colour, -0.75, -0.15, 0.75, 0.9)
    pen.shape(_WOOD, -0.98, -0.15, 0, -0.92, 0.98, -0.15)
    pen.box(_CREAM, -0.15, 0.3, 0.15, 0.9)
    for x in (-0.45, 0.45):
        pen.box(_GLASS, x - 0.17, 0.08, x + 0.17, 0.44)
        pen.line(_DARK, x, 0.08, x, 0.44)


def _tree(pen: _Pen, colour: str) -> None:
    pen.shape(_WOOD, -0.1, 0, 0.1, 0, 0.2, 1, -0.2, 1)
    for x, y in ((0, -0.62), (-0.4, -0.42), (0.4, -0.42), (-0.52, -0.02), (0.52, -0.02), (0, -0.08)):
        pen.oval(colour, x, y, 0.38)
    pen.line(_WOOD, -0.3, -0.1, 0, 0.4, 0.3, -0.15, width=9)


def _boat(pen: _Pen, colour: str) -> None:
    pen.oval("#6ec3e6", 0, 0.8, 1.1, 0.18)
    pen.line(_WOOD, 0, -1, 0, 0.45, width=7)
    pen.shape(_CREAM, 0.06, -0.95, 0.8, 0.28, 0.06, 0.28)
    pen.shape(colour, -0.06, -0.7, -0.62, 0.28, -0.06, 0.28)
    pen.shape(colour, -0.95, 0.42, 0.95, 0.42, 0.62, 0.82, -0.62, 0.82)


def _car(pen: _Pen, colour: str) -> None:
    pen.shape(colour, -1, 0.55, -1, 0.08, -0.68, 0, -0.45, -0.45, 0.3, -0.45, 0.6, 0, 1, 0.14, 1, 0.55)
    pen.shape(_GLASS, -0.54, 0, -0.38, -0.34, -0.1, -0.34, -0.1, 0)
    pen.shape(_GLASS, 0, 0, 0, -0.34, 0.24, -0.34, 0.46, 0)
    for x in (-0.55, 0.55):
        pen.oval(_DARK, x, 0.57, 0.25)
        pen.oval(_CREAM, x, 0.57, 0.12)


def _kite(pen: _Pen, colour: str) -> None:
    pen.line(_DARK, 0, 0.5, -0.15, 0.75, -0.45, 0.82, -0.8, 1)
    for x, y, fill in ((-0.62, -1, colour), (0.62, -1, _CREAM), (-0.62, 0.5, _CREAM), (0.62, 0.5, colour)):
        pen.shape(fill, 0, -0.45, x, -0.45, 0, y)
    for x, y in ((-0.15, 0.75), (-0.5, 0.85)):
        pen.shape(colour, x - 0.1, y - 0.12, x + 0.1, y + 0.12, x - 0.08, y + 0.14, x + 0.08, y - 0.14)


def _balloon(pen: _Pen, colour: str) -> None:
    for x in (-1, 1):
        pen.line(_DARK, x * 0.42, 0.25, x * 0.15, 0.75)
    for across, fill in ((0.7, colour), (0.46, _CREAM), (0.2, colour)):
        pen.oval(fill, 0, -0.3, across, 0.72)
    pen.box(_WOOD, -0.18, 0.72, 0.18, 1)


def _fish(pen: _Pen, colour: str) -> None:
    pen.shape(colour, -0.45, 0, -1, -0.45, -0.88, 0, -1, 0.45)
    pen.shape(colour, -0.25, -0.3, -0.1, -0.7, 0.4, -0.35)
    pen.oval(colour, 0.2, 0, 0.78, 0.46)
    pen.shape(_CREAM, 0.25, 0.05, -0.12, -0.08, -0.08, 0.27)
    pen.oval(_CREAM, 0.62, -0.1, 0.12)
    pen.oval(_DARK, 0.64, -0.1, 0.05)


def _flower(pen: _Pen, colour: str) -> None:
    pen.line(_LEAF, 0, 0, 0, 1, width=10)
    for x in (-1, 1):
        pen.shape(_LEAF, 0, 0.9, x * 0.2, 0.55, x * 0.55, 0.48, x * 0.38, 0.8)
    for petal in range(7):
        angle = petal * math.tau / 7
        pen.oval(colour, 0.43 * math.sin(angle), -0.32 - 0.43 * math.cos(angle), 0.23)
    pen.oval(_WOOD, 0, -0.32, 0.26)


SHAPES: dict[str, Callable[[_Pen, str], None]] = {
    "house": _house,
    "tree": _tree,
    "boat": _boat,
    "car": _car,
    "kite": _kite,
    "balloon": _balloon,
    "fish": _fish,
    "flower": _flower,
}


def draw_photo(thing: str, colour: str, place: str, random: Random) -> Image.Image:
    side, scenery = SIDE * _OVERSAMPLING, SCENERY[place]
    photo = Image.new("RGB", (side, side), scenery.ground)
    draw = ImageDraw.Draw(photo)
    horizon = int(side * random.uniform(0.58, 0.68))
    high, low = ImageColor.getrgb(scenery.sky), ImageColor.getrgb(scenery.horizon)
    for row in range(horizon):
        blend = tuple(round(a + (b - a) * row / horizon) for a, b in zip(high, low, strict=True))
        draw.line((0, row, side, row), fill=blend)
    sun_centre = side * random.choice((0.12, 0.88)), side * random.uniform(0.1, 0.2)
    draw.circle(sun_centre, side * 0.06, scenery.sun)
    swell, phase = 0.004 if place == "beach" else 0.035, random.uniform(0, math.tau)
    ridge = [(x, horizon - side * (0.09 + swell * math.sin(phase + 8 * x / side))) for x in range(side + 1)]
    draw.polygon([(0, horizon), *ridge, (side, horizon)], fill=scenery.hills)
    x, y, radius = (side * random.uniform(*span) for span in ((0.43, 0.57), (0.48, 0.56), (0.33, 0.4)))
    SHAPES[thing](_Pen(draw, x, y, radius, mirrored=random.random() < 0.5), COLOURS[colour])
    return photo.reduce(_OVERSAMPLING)
