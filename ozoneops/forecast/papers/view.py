"""Inputs for a set of hours as they were known at one moment, the same for fitting and forecasting."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ozoneops.columns import AHEAD
from ozoneops.forecast.arrays import or_else
from ozoneops.forecast.panel import Floats, Ints, Issues, Panel

STAND_IN_DAYS = 7


@dataclass(frozen=True)
class View:
    """Its reads are [station, hour] for a history, and [issue, station, lead] for issues."""

    panel: Panel
    station: Ints
    hour: Ints
    at: Ints

    @classmethod
    def of_history(cls, panel: Panel) -> Self:
        return cls(
            panel, np.arange(len(panel.stations))[:, None], np.asarray(panel.hours), np.array(panel.now)
        )

    @classmethod
    def of_issues(cls, panel: Panel, positions: Ints, issues: Issues, horizon: int) -> Self:
        hour = issues.hours[:, None, None] + np.arange(horizon)
        return cls(panel, positions[:, None], hour, issues.known_at[:, None, None])

    @property
    def local_hour(self) -> Ints:
        """Hours since 1970 in each station's standard time."""
        offset = np.floor(self.panel.sites.utc_offset_hours.values).astype(np.int64)
        return self.hour + offset[self.station]

    def read(self, name: str, back: int = 0) -> Floats:
        return self.panel.known(name, self.station, self.hour - back, self.at)

    def forecast(self, name: str, back: int = 0) -> Floats:
        return self.read(AHEAD + name, back)

    def weather(self, name: str, back: int = 0) -> Floats:
        """The forecast weather, or the measured for past hours that no forecast covered."""
        return or_else(self.forecast(name, back), self.read(name, back))

    def has_forecast(self, name: str) -> NDArray[np.bool_]:
        return np.asarray(np.isfinite(self.forecast(name)).any(-1))

    def yesterday(self, name: str) -> Floats:
        """The value 24 hours back or, where that is not known, the newest for that hour of the day."""
        days = np.stack([self.read(name, 24 * day) for day in range(1, STAND_IN_DAYS + 1)])
        return np.take_along_axis(days, np.isfinite(days).argmax(0)[None], 0)[0]
