"""What a fit keeps about each station: its usual day and its neighbours."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ozoneops.columns import OZONE
from ozoneops.forecast.arrays import find, mean, or_else, ratio, rows_of
from ozoneops.forecast.history import typical_day
from ozoneops.forecast.members import State
from ozoneops.forecast.panel import Floats, Ints, Issues, Panel

# Readings that a station needs before the models speak for it.
MIN_HOURS = 48

_NEIGHBOURS = 10
_REACH_KM = 80
_FARTHEST_KM = 300
_KM_PER_DEGREE = 111.2


def describe(panel: Panel) -> State:
    """Arrays over the stations of one group."""
    ozone = panel.latest(OZONE)
    before = panel.hours.start % 24
    padding = ((0, 0), (before, -(before + ozone.shape[1]) % 24))
    days = np.pad(ozone, padding, constant_values=np.nan).reshape(len(ozone), -1, 24)
    typical = typical_day(panel, Issues.on_the_hour([0]))[0]

    latitude, longitude = panel.sites.latitude.values, panel.sites.longitude.values
    north = (latitude - latitude[:, None]) * _KM_PER_DEGREE
    east = ((longitude - longitude[:, None] + 180) % 360 - 180) * _KM_PER_DEGREE
    east *= np.cos(np.radians(latitude))[:, None]
    distance = np.hypot(east, north)
    np.fill_diagonal(distance, np.inf)
    nearest = np.argsort(distance, axis=1, kind="stable")[:, :_NEIGHBOURS]
    distance, east, north = (np.take_along_axis(each, nearest, 1) for each in (distance, east, north))
    weight = np.exp(-distance / _REACH_KM) * (distance < _FARTHEST_KM)
    weights = np.stack([weight, weight * east / (distance + 10), weight * north / (distance + 10)], axis=-1)
    spare = (0, _NEIGHBOURS - nearest.shape[1])
    names = np.array(panel.stations, str)
    return {
        "names": names,
        "hours": np.isfinite(ozone).sum(1),
        "usual_day": typical + mean(days - typical[:, None], 1, doubt=0.5),
        "neighbours": np.pad(names[nearest], ((0, 0), spare), mode="edge"),
        "weights": np.pad(weights, ((0, 0), spare, (0, 0))).astype(np.float32),
    }


@dataclass(frozen=True)
class Sites:
    """A description, lined up with the stations of a panel. A stranger has no neighbours."""

    row: Ints  # in the description, or -1
    fitted: np.ndarray
    usual_utc_day: Floats
    neighbours: Ints
    weights: Floats  # [station, neighbour, (nearness, east, north)]

    @classmethod
    def of(cls, description: State, panel: Panel) -> Self:
        row = find(panel.stations, description["names"])
        typical = typical_day(panel, Issues.on_the_hour([0]))[0]
        named = find(description["neighbours"].ravel(), panel.stations).reshape(-1, _NEIGHBOURS)
        neighbours = rows_of(named, row, -1)
        return cls(
            row,
            rows_of(description["hours"], row, 0) >= MIN_HOURS,
            or_else(rows_of(description["usual_day"], row, np.nan), typical),
            neighbours,
            rows_of(description["weights"], row, 0) * (neighbours >= 0)[..., None],
        )

    def usual_day(self, issues: Issues) -> Floats:
        """[issue, station, 24] from lead 1."""
        return self.usual_utc_day[:, (issues.hours[:, None] + np.arange(24)) % 24].swapaxes(0, 1)

    def around(self, values: Floats) -> Floats:
        """The neighbours' mean of [issue, station, k], or the station's own where they have none."""
        there = ~np.isnan(values)
        nearness = self.weights[:, None, :, 0]
        total = nearness @ np.where(there, values, 0)[:, self.neighbours]
        weight = nearness @ there.astype(np.float32)[:, self.neighbours]
        return or_else(ratio(total, weight)[:, :, 0], values)

    def slope(self, values: Floats) -> tuple[Floats, Floats]:
        """How much higher [issue, station] is to the east, and to the north."""
        excess = or_else(values[:, self.neighbours] - values[..., None], 0)
        slope = (excess[..., None, :] @ self.weights)[..., 0, :] / (
            self.weights[..., 0].sum(1)[:, None] + 0.5
        )
        return slope[..., 1], slope[..., 2]
