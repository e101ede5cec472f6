"""The sun and the working week."""

import numpy as np

from ozoneops.forecast.arrays import trailing_mean
from ozoneops.forecast.panel import Floats, Issues, Panel

# How free of work each day is, from Monday.
_REST = np.array([0, 0, 0, 0, 0, 0.7, 1], np.float32)


def solar_angle(panel: Panel, issues: Issues, start: int, stop: int) -> Floats:
    """[issue, station, offset]: radians from mean solar noon to the middle of each hour."""
    utc = ((issues.hours[:, None, None] + np.arange(start, stop)) % 24).astype(np.float32)
    return (utc + (panel.sites.longitude.values[:, None] / 15 - 11.5).astype(np.float32)) * (np.pi / 12)


def year_angle(issues: Issues) -> Floats:
    """[issue, 1, 1]: radians from New Year."""
    return (issues.hours[:, None, None] / (24 * 365.2425) % 1 * 2 * np.pi).astype(np.float32)


def hourly(panel: Panel, issues: Issues, start: int, stop: int) -> dict[str, Floats]:
    """Features over [issue, station, offset]."""
    declination = -0.409 * np.cos(year_angle(issues) + 0.172)
    latitude = np.radians(panel.sites.latitude.values[:, None]).astype(np.float32)
    angle = solar_angle(panel, issues, start - 6, stop)
    height = np.sin(latitude) * np.sin(declination) + np.cos(latitude) * np.cos(declination) * np.cos(angle)
    sun, angle = 2 * np.maximum(height, 0), angle[..., 6:]
    offset = np.round(panel.sites.utc_offset_hours.values[:, None]).astype(int)
    # Night traffic belongs to the day before, so a day starts at 03:00. Day 0 was a Thursday.
    week_hour = (issues.hours[:, None, None] + offset + start + 3 * 24 - 3) % 168
    rest = np.resize(_REST.repeat(24), 168 + stop - start)[week_hour + np.arange(stop - start)]
    return {
        "sun": sun[..., 6:],
        "sun_lately": trailing_mean(sun, 7),
        "sun_rise": 3 * (sun[..., 6:] - sun[..., 5:-1]),
        "hour_sin": np.sin(angle),
        "hour_cos": np.cos(angle),
        "half_day_sin": 0.5 * np.sin(2 * angle),
        "half_day_cos": 0.5 * np.cos(2 * angle),
        "rest_day": rest,
        "rest_morning": rest * np.maximum(-np.sin(angle - 0.3), 0),
    }
