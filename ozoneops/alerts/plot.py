"""A small picture of a station's last and next day, by Pillow, since one run may need thousands."""

from datetime import tzinfo
from functools import cache
from io import BytesIO
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from ozoneops.rules import Rule
from ozoneops.times import from_hour, zone

WIDTH, HEIGHT = 1200, 560  # drawn at twice the size that is sent, which smooths the lines
LEFT, TOP, RIGHT, BOTTOM = 92, 24, 1170, 444
PAST_HOURS, AHEAD_HOURS = 24, 24
INK, FORECAST, BAND, CAMS, LIMIT, GRID = "#222222", "#1558b0", "#cfe0f7", "#777777", "#b3261e", "#dddddd"


@cache
def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(40)


class Curves(NamedTuple):
    measured: NDArray  # the last day, ending with the running hour
    issued: NDArray  # these four start with the running hour
    low: NDArray
    high: NDArray
    cams: NDArray


def draw(curves: Curves, rule: Rule, hour: int, timezone: str) -> bytes | None:
    """A PNG with only digits in it, so that it suits any language; None if there is nothing to draw."""
    measured, issued, low, high, cams = curves
    values = np.concatenate([measured, issued, high, cams])
    if np.isnan(values).all():
        return None
    chart = _Chart(1.08 * max(np.nanmax(values), rule.limit_ugm3))
    if np.isfinite(issued).all() and len(issued) > 1:
        chart.pen.polygon(chart.points(high, 0) + chart.points(low, 0)[::-1], BAND)
    chart.axes(hour, zone(timezone))
    limit = chart.y(rule.threshold * rule.ugm3_per_unit)
    for x in range(LEFT, RIGHT - 20, 36):
        chart.pen.line([(x, limit), (x + 22, limit)], LIMIT, 5)
    chart.curve(cams, 0, CAMS, 4)
    chart.curve(issued, 0, FORECAST, 8)
    chart.curve(measured, -PAST_HOURS, INK, 7)
    file = BytesIO()
    chart.image.reduce(2).quantize(48, Image.Quantize.FASTOCTREE).save(file, "PNG")
    return file.getvalue()


class _Chart:
    def __init__(self, top_ugm3: float) -> None:
        self.top_ugm3 = top_ugm3
        self.image = Image.new("RGB", (WIDTH, HEIGHT), "white")
        self.pen = ImageDraw.Draw(self.image)

    def x(self, hours_from_now: float) -> float:
        return LEFT + (RIGHT - LEFT) * (hours_from_now + PAST_HOURS) / (PAST_HOURS + AHEAD_HOURS)

    def y(self, ugm3: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * max(ugm3, 0) / self.top_ugm3

    def points(self, values: NDArray, first: int) -> list[tuple[float, float]]:
        return [(self.x(first + at + 0.5), self.y(value)) for at, value in enumerate(values.tolist())]

    def curve(self, values: NDArray, first: int, colour: str, width: int) -> None:
        for run in np.ma.clump_unmasked(np.ma.masked_invalid(values)):
            points = self.points(values[run], first + run.start)
            self.pen.line(points, colour, width, joint="curve")
            x, y = points[-1]
            self.pen.ellipse([x - width, y - width, x + width, y + width], colour)

    def axes(self, hour: int, timezone: tzinfo) -> None:
        step = 60 * int(self.top_ugm3 // 330 + 1)
        for ugm3 in range(0, int(self.top_ugm3), step):
            self.pen.line([(LEFT, self.y(ugm3)), (RIGHT, self.y(ugm3))], GRID, 2)
            self.pen.text((LEFT - 12, self.y(ugm3)), str(ugm3), INK, _font(), "rm")
        for offset in range(-PAST_HOURS, AHEAD_HOURS):
            local, x = from_hour(hour + offset).astimezone(timezone), self.x(offset)
            if local.hour % 6 == 0:
                self.pen.line([(x, TOP if local.hour == 0 else BOTTOM - 10), (x, BOTTOM)], GRID, 3)
                self.pen.text((x, BOTTOM + 8), f"{local.hour:02}", INK, _font(), "ma")
            if local.hour == 12:
                self.pen.text((min(x, WIDTH - 115), BOTTOM + 54), f"{local:%Y-%m-%d}", CAMS, _font(), "ma")
