"""The European Air Quality Index (2024) for hourly ozone."""

from math import inf
from typing import NamedTuple


class Band(NamedTuple):
    top_ugm3: float
    name: str
    colour: str
    text_colour: str  # readable on `colour`


BANDS = (
    Band(60, "good", "#50f0e6", "#111111"),
    Band(100, "fair", "#50ccaa", "#111111"),
    Band(120, "moderate", "#f0e641", "#111111"),
    Band(160, "poor", "#ff5050", "#111111"),
    Band(180, "very poor", "#960032", "#ffffff"),
    Band(inf, "extremely poor", "#7d2181", "#ffffff"),
)


def whole(ozone_ugm3: float) -> int:
    """Rounded half up, as the rules do; Python's `round` takes 180.5 to 180."""
    return int((ozone_ugm3 + 0.5) // 1)


def band(ozone_ugm3: float) -> Band:
    return next(each for each in BANDS if whole(ozone_ugm3) <= each.top_ugm3)
