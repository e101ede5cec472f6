"""Meteorological seasons, numbered from December to February."""

import numpy as np
from numpy.typing import NDArray

from ozoneops.forecast.panel import Ints

SEASONS = ("winter", "spring", "summer", "autumn")  # north of the equator
LEAST_SEASON_HOURS = 21 * 24


def season_of(hour: Ints) -> Ints:
    return (hour.astype("datetime64[h]").astype("datetime64[M]").astype(np.int64) + 1) % 12 // 3


def season_names(latitude: float) -> tuple[str, ...]:
    return SEASONS[2:] + SEASONS[:2] if latitude < 0 else SEASONS


def season_rows(hour: Ints) -> list[NDArray[np.bool_]]:
    """The rows that each season's model learns from: its own or, until it has enough, all."""
    season = season_of(hour)
    own = [season == number for number in range(len(SEASONS))]
    return [rows if rows.sum() >= LEAST_SEASON_HOURS else np.ones_like(rows) for rows in own]
