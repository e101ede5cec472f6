"""The geometry of a chart, which templates/chart.html turns into SVG.

Lines stretch with the page while text and dots keep their size, so one drawing serves a phone and a desk.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

UNITS = 1000  # across a path's box


class Mark(NamedTuple):
    """A label or a dot, in per cent from the top left."""

    x: float
    y: float
    text: str
    style: str


@dataclass
class Chart:
    description: str
    x: tuple[float, float]
    y: tuple[float, float]
    style: str = ""
    x_title: str = ""
    y_title: str = ""
    paths: list[tuple[str, str]] = field(default_factory=list)  # (style, data)
    dots: list[Mark] = field(default_factory=list)
    labels: list[Mark] = field(default_factory=list)
    legend: list[tuple[str, str]] = field(default_factory=list)  # (style, text)

    def line(self, x: ArrayLike, y: ArrayLike, style: str, name: str = "") -> None:
        """Broken where `y` is NaN. A `name` puts it into the legend."""
        self._add(style, "".join(f"M{' '.join(run)}h0" for run in self._runs(x, y)), name)

    def area(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, style: str, name: str = "") -> None:
        x, low, high = np.broadcast_arrays(x, low, high)
        runs = self._runs(np.r_[x, x[::-1]], np.r_[high, low[::-1]])
        self._add(f"area {style}", "".join(f"M{' '.join(run)}z" for run in runs), name)

    def dot(self, x: float, y: float, style: str, tip: str = "") -> None:
        self.dots.append(self.mark(x, y, tip, style))

    def label(self, x: float, y: float, text: str, style: str = "") -> None:
        self.labels.append(self.mark(x, y, text, style))

    def mark(self, x: float, y: float, text: str, style: str) -> Mark:
        across, down = self._shares(x, y)
        return Mark(round(100 * float(across), 1), round(100 * float(down), 1), text, style)

    def x_ticks(self, ticks: Iterable[tuple[float, str]]) -> None:
        for x, text in ticks:
            self.label(x, self.y[0], text, "x-tick")

    def y_ticks(self, values: Iterable[float], form: str = "g") -> None:
        for y in values:
            self.line(self.x, (y, y), "grid")
            self.label(self.x[0], y, format(y, form), "y-tick")

    def _add(self, style: str, data: str, name: str) -> None:
        if data:
            self.paths.append((style, data))
            if name:
                self.legend.append((style, name))

    def _shares(self, x: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        (left, right), (bottom, top) = self.x, self.y
        return np.subtract(x, left) / (right - left), np.subtract(top, y) / (top - bottom)

    def _runs(self, x: ArrayLike, y: ArrayLike) -> list[list[str]]:
        runs: list[list[str]] = [[]]
        for across, down in zip(*((UNITS * share).tolist() for share in self._shares(x, y)), strict=True):
            if down == down:
                runs[-1].append(f"{across:.0f},{down:.0f}")
            elif runs[-1]:
                runs.append([])
        return [run for run in runs if run]


def round_step(rough: float) -> float:
    """The least of 1, 2, 5, 10 and so on that is at least `rough`."""
    unit = 10.0 ** floor(log10(rough))
    return next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)


def round_ticks(highest: float) -> list[float]:
    """From 0 to at least `highest`, in a handful of round steps."""
    highest = max(highest, 1)
    step = round_step(highest / 6)
    return [step * count for count in range(ceil(highest / step) + 1)]
