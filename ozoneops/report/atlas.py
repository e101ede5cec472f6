"""The map of the stations, on the outlines of countries.

outlines.npz is Natural Earth's 1:50m countries (version 4.1, public domain): `steps` [2, point] lead from
one point to the next in hundredths of a degree east and north, and each ring stops at one of `ends`.
"""

from importlib.resources import files
from textwrap import shorten

import numpy as np

from ozoneops.air_index import BANDS, whole
from ozoneops.report.chart import UNITS, Chart, Mark, round_step
from ozoneops.report.outlook import Outlook, band_style

KM_PER_DEGREE = 111.2
LEAST_KM, LONE_STATION_KM = 12, 700  # across the map
FEW_STATIONS, MOST_NUMBERED = 5, 60


def station_map(outlooks: list[Outlook]) -> tuple[Chart, list[tuple[Outlook, Mark, float]]]:
    """The land, and for each station a marker and its radius, the worst last so that it lies on top."""
    places = np.array([(each.site.longitude, each.site.latitude) for each in outlooks])
    middle = (places.min(axis=0) + places.max(axis=0)) / 2
    km = KM_PER_DEGREE * np.array([max(0.1, np.cos(np.radians(middle[1]))), 1])
    margin = 2 if len(outlooks) <= FEW_STATIONS else 1.7 if len(outlooks) <= MOST_NUMBERED else 1.15
    across = (
        max(LEAST_KM, margin * (np.ptp(places, axis=0) * km).max()) if len(places) > 1 else LONE_STATION_KM
    )
    low, high = middle - across / 2 / km, middle + across / 2 / km
    chart = Chart("A map of the stations", (low[0], high[0]), (low[1], high[1]), "map")
    chart.paths += [("area land", ring) for ring in _outlines(low, high)]
    _graticule(chart)
    bar, corner = round_step(across / 10), low + (high - low) * (0.75, 0.09)
    chart.line((corner[0], corner[0] + bar / km[0]), (corner[1], corner[1]), "measured")
    chart.label(corner[0], corner[1], f"{bar:g} km", "limit")
    markers = []
    for outlook, (east, north) in zip(outlooks[::-1], places[::-1], strict=True):
        peak, style = (
            (str(whole(outlook.peak)), band_style(outlook.band)) if outlook.series else ("?", "unknown")
        )
        if len(outlooks) <= FEW_STATIONS:
            chart.label(east, north, shorten(outlook.site.name, 26, placeholder="…"), "name")
        if len(outlooks) <= MOST_NUMBERED:
            markers.append((outlook, chart.mark(east, north, peak, style), 14.0))
        else:  # no room for numbers, so size tells what colour does
            size = 2 + 0.8 * BANDS.index(outlook.band) if outlook.series else 1.5
            markers.append((outlook, chart.mark(east, north, "", style), size))
    return chart, markers


def _graticule(chart: Chart) -> None:
    def inside(low: float, high: float) -> np.ndarray:
        step, edge = round_step((high - low) / 4), (high - low) / 12
        return step * np.arange(np.ceil((low + edge) / step), (high - edge) / step)

    for east in inside(*chart.x):
        chart.line((east, east), chart.y, "grid")
        chart.label(east, chart.y[0], f"{abs(east):g}°{'W' if east < 0 else 'E'}", "degrees")
    for north in inside(*chart.y):
        chart.line(chart.x, (north, north), "grid")
        chart.label(chart.x[0], north, f"{abs(north):g}°{'S' if north < 0 else 'N'}", "degrees")


def _outlines(low: np.ndarray, high: np.ndarray) -> list[str]:
    with (files(__package__) / "outlines.npz").open("rb") as file, np.load(file) as stored:
        points, ends = np.cumsum(stored["steps"].T, axis=0) / 100, stored["ends"]
    units = (points - (low[0], high[1])) / (high - low) * (UNITS, -UNITS)
    rings = []
    # What lies far outside is pressed against a frame around the map, where it takes few points.
    for ring in np.split(np.rint(units / 2).clip(-2 * UNITS, 2 * UNITS).astype(int) * 2, ends[:-1]):
        if (
            (ring.max(axis=0) > 0).all()
            and (ring.min(axis=0) < UNITS).all()
            and np.ptp(ring, axis=0).min() > 4
        ):
            side = (ring > UNITS).astype(int) - (ring < 0)
            same_side = (
                (side == np.roll(side, 1, 0)).all(1) & (side == np.roll(side, -1, 0)).all(1)
            ) & side.any(1)
            kept = ring[~same_side & (ring != np.roll(ring, 1, 0)).any(axis=1)]
            rings.append("M" + " ".join(f"{x},{y}" for x, y in kept.tolist()) + "z" if len(kept) else "")
    return [ring for ring in rings if ring]
